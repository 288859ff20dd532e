#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

refused 'no case "nothing"' "$bench" nothing
refused 'barrier takes no size' "$bench" barrier:8
refused 'a size is "many", and must be a number from 0 to 1073741824' "$bench" latency:many
refused 'a size is "2048M"' "$bench" latency:2048M
refused '"latency:8KB" is not CASE:BYTES' "$bench" latency:8KB
refused 'the end of a range is ""' "$bench" latency:8..
refused '"latency:64..8" ends before it starts' "$bench" latency:64..8
refused 'more than 1024 cases' "$bench" {latency,stream,bcast}:1..1024M{,,}{,,,}
refused '--threads is "0", and must be a number from 1 to 1024' "$bench" --threads 0
refused '--threads is 4, but OMP_THREAD_LIMIT allows 2' env OMP_THREAD_LIMIT=2 "$bench" --threads 4
refused '--samples is "1001"' "$bench" --samples 1001
refused '--iterations is "-1"' "$bench" --iterations -1
refused '--help shows the options' "$bench" --fast
refused 'a stretch in microseconds is "5ms"' "$bench" --compute 100,5ms
refused 'more than 32 stretches' "$bench" --sleep "$(seq -s, 33)"
refused 'give --compute or --sleep once' "$bench" --compute 100 --sleep 100
refused 'nonblocking collectives, and latency is none' "$bench" --compute 100 latency
refused 'do not go with' "$bench" --compute 100 --raw
refused 'point-to-point cases, and barrier is none' "$bench" --share-world barrier
refused 'needs 2; give --threads 2' "$bench" latency
refused 'needs 2; launch it with mpiexec -n 2' "$bench" --threads 2 --share-world

refused 'give one load' "$load"
refused 'give one load' "$load" flood 1 2
refused 'no load "nothing"' "$load" nothing
refused 'the count is "0"' "$load" flood 0
refused '--pause is "2s"' "$load" --pause 2s flood
refused 'flood needs at least 2 ranks and has 1' "$load" flood
refused 'needle needs at most 2 ranks and has 3' "$load" --threads 3 needle

refused 'no part "nothing"' "$load_script" nothing
refused '--build needs a folder' "$load_script" --build
refused "there is no $build/absent/bin/weft-load" "$load_script" --build "$build/absent" idle
