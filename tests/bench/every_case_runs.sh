#!/usr/bin/env bash
# Every case that weft-bench lists prints its line, with a rank that has no partner, and in each mode.
source "$(dirname "$0")/common.sh"

mapfile -t cases < <(names_in "$bench" Cases)
((${#cases[@]} >= 16)) || fail "the help lists only: ${cases[*]}"
on 3 "$bench" --samples 2 --iterations 3 "${cases[@]}" latency:0..2 Stream:3 put-get:0 schedule:100k
for name in "${cases[@]}"; do
    has_line "^$name +[0-9]+( +[0-9.]+){5}$"
done
for line in 'latency +0' 'latency +1' 'latency +2' 'stream +3' 'put-get +0' 'schedule +102400'; do
    has_line "^$line "
done

cases=(latency stream halo halo-strided halo-subarray bcast reduce scan allreduce scatter gather allgather reduce-scatter lock write-whole)
on 2 "$bench" --floor --samples 2 --iterations 3 "${cases[@]}" halo-subarray:20000 allreduce:600K
for name in "${cases[@]}"; do
    has_line "^$name +[0-9]+( +[0-9.]+){5}$"
done

on 2 "$bench" --tcp-floor --samples 2 --iterations 3 latency halo-strided:1M allreduce:600K alltoall
has_line '^alltoall +8( +[0-9.]+){5}$'

on 2 "$bench" --samples 2 --compute 50,500 iallreduce:64K user-op persistent schedule
for name in iallreduce user-op persistent schedule; do
    has_line "^$name +[0-9]+ +50( +[0-9.]+){5}$"
    has_line "^$name +[0-9]+ +500( +[0-9.]+){5}$"
done
WEFT_PROGRESS=thread on 2 "$bench" --samples 2 --sleep 500 user-op:64K
has_line '^user-op +65536 +500( +[0-9.]+){5}$'

if [[ $shape == threads ]]; then
    on 6 "$bench" --samples 1 --iterations 2 --raw schedule
    has_line $'^sample\tschedule\t8\t[0-9.]+\t0.0\t0.0$'
else
    on 2 "$bench" --threads 3 --share-world --samples 2 --iterations 3 latency stream bandwidth:100K strided
    (($(wc -l <<<"$output") == 5)) || fail "a heading and four lines are due: $output"
    has_line '^strided +8192 '
fi
