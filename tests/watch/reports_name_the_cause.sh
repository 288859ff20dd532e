#!/usr/bin/env bash
# Profiles, traces and `weft top` of programs with planted causes. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

for each in 1 2; do
    for case in 'late late_rank 2' 'chain late_rank 1' 'hot hot_receiver 3'; do
        WEFT_PROFILE=' A run.json' mpiexec -n 4 -ranks-per-process $each "$planted" "${case%% *}"
        contains "$(weft report 'A run.json' --json | jq -r '.findings[0] | "\(.kind) \(.rank)"')" "${case#* }"
    done
    WEFT_SCHEDULE=kernel WEFT_PROFILE=crowded.json mpiexec -n 4 -ranks-per-process $each "$planted" crowded
    equal "$(weft report crowded.json --json | jq -r '.findings[0].kind')" shared_cores
done

# More ranks are advised where cores were idle, as many as leave each some work, and not where ranks take turns already.
advice_on() {
    jq -n --argjson steps "$1" "{version: 1, ranks: [
        {rank: 0, seconds: 1, calls: {MPI_Barrier: {count: \$steps, seconds: 0.8}}, peers: {\"1\": {waited: 0.8}}},
        {rank: 1, seconds: 1, calls: {MPI_Barrier: {sites: {\"\": {count: \$steps, seconds_before: 1}}}}} + $2]}" >uneven.json
    weft report uneven.json --json | jq -r '.findings[] | select(.kind == "more_ranks").text'
}
contains "$(advice_on 10000 {})" "idle for 40% of the run"
contains "$(advice_on 10000 {})" "try -n 16 -ranks-per-process auto"
contains "$(advice_on 10 {})" "try -n 32 "
equal "$(advice_on 1000000 {})$(advice_on 10000 '{takes_turns: true}')$(advice_on 10000 '{seconds_without_core: 0.5}')" ""

WEFT_PROFILE=late.json WEFT_TRACE=trace.json mpiexec -n 4 "$planted" late
equal "$(jq -c '[.version, [.ranks[].rank], .ranks[1].calls.MPI_Allreduce.count]' late.json)" '[1,[0,1,2,3],30]'
prints "on its way to MPI_Allreduce at $(line_of late)" weft report late.json
equal "$(jq '[.traceEvents[] | select(.name == "MPI_Allreduce")] | length' trace.json)" 120
WEFT_TRACE=trace.json mpiexec -n 4 -ranks-per-process 2 "$planted" chain
equal "$(jq -c '[.traceEvents[] | select(.id)] | group_by(.id) | map(map(.ph) | sort) | [length, unique]' trace.json)" '[90,[["f","s"]]]'
refuses "WEFT_PROFILE names" env WEFT_PROFILE=no/folder/p.json "$planted" late

mpiexec -n 4 "$planted" late for-long &
trap 'kill $!' EXIT
eventually "Rank 2 kept the others waiting" weft top $! --interval 0.3 --count 1

# Once nobody asks, the job is no longer profiled, and the next question starts afresh.
sleep 4
equal "$(weft top $! --interval 0.3 --count 1 --json | jq '.seconds < 4 and .seconds_in_mpi <= .seconds')" true
