#!/usr/bin/env bash
# Profiles, traces and `weft top` of programs with planted causes. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

for each in 1 2; do
    for case in 'late late_rank 2' 'chain late_rank 1' 'hot hot_receiver 3' 'crowded shared_cores'; do
        WEFT_PROFILE=' A run.json' mpiexec -n 4 -ranks-per-process $each "$planted" "${case%% *}"
        contains "$(weft report 'A run.json' --json | jq -r '.findings[0] | "\(.kind) \(.rank)"')" "${case#* }"
    done
done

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
