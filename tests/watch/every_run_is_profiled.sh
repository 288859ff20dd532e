#!/usr/bin/env bash
# Profiles and traces of threads, sessions, spawned jobs and jobs that are killed. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
runs=$build/tests/bin/watch.runs

# report FILE FILTER
report() {
    weft report "$1" --json | jq -c "$2"
}

for transport in auto ucx; do
    WEFT_TRANSPORT=$transport WEFT_TRACE=trace.json mpiexec -n 2 "$runs" forms
    arrows='[.traceEvents[] | select(.id)] | group_by(.id) | map(map(.ph) | sort) | [length, unique]'
    equal "$(jq -c "$arrows" trace.json)" '[28,[["f","s"]]]'
done
equal "$(jq '[.traceEvents[].ts | numbers] | min >= 0 and max < 120e6' trace.json)" true

WEFT_PROFILE=run.json mpiexec -n 2 "$runs" threads
equal "$(report run.json '.seconds_in_mpi <= .thread_seconds and .thread_seconds > .seconds')" true
[[ ! $(weft report run.json) =~ [2-9][0-9][0-9](\.[0-9])?% ]] || fail "a share is over 100%: $(weft report run.json)"

WEFT_PROFILE=run.json mpiexec -n 2 "$runs" names
contains "$(report run.json '.sites[].line')" 'solver::relax+0x'
contains "$(jq -r '.ranks[1].calls.MPI_Barrier.sites | keys[]' run.json)" 'void Foam::gather<...>+0x'
equal "$(jq '.ranks[1].calls | [.MPI_Barrier.sites[].seconds_before >= 0.09, .MPI_Comm_size.sites[].seconds_before == 0] | all' run.json)" true

for each in 1 2; do
    WEFT_PROFILE=run.json mpiexec -n 2 -ranks-per-process $each "$runs" wrapped
    equal "$(report run.json '.callers[0] | [.line, .caller] | map(sub("[+].*"; ""))')" '["wrapper","slow_step"]'
    contains "$(report run.json '.findings[].text')" ", from slow_step+0x"
    prints "% from slow_step+0x" weft report run.json --html page.html
    contains "$(<page.html)" 'Time along the run'
    # The parts of the run add up to each rank's calls, and rank 0 was in MPI all through some of them.
    equal "$(jq -c '[.ranks[] | (.microseconds_in_mpi | add) / 1e6 - ([.calls[].seconds] | add) | fabs < 1e-4]' run.json)" '[true,true]'
    equal "$(jq '.ranks[0] | (.microseconds_in_mpi | max) / 1e6 * 60 / .seconds * 20 | round' run.json)" 20
done

WEFT_PROFILE=session.json mpiexec -n 2 "$runs" session
equal "$(report session.json '[.ranks, (.calls[] | select(.call == "MPI_Barrier") | .count)]')" '[2,2]'

WEFT_PROFILE=parent.json WEFT_TRACE=trace.json mpiexec -n 2 "$runs" spawn
equal "$(report parent.json .ranks)" 2
eventually '"unfinished": false' bash -c 'weft report parent.json.spawned-???????? --json'
equal "$(report parent.json.spawned-???????? .ranks)" 1

WEFT_SAFETY_NET_MS=100 WEFT_PROFILE=run.json mpiexec -n 2 "$runs" hang &
trap 'kill $!' EXIT
eventually "what 2 of its 2 processes last saved" weft report run.json
kill $!
wait $! || trap - EXIT
equal "$(report run.json '[.unfinished, .ranks, .calls[0].call, .seconds_waiting > .seconds_in_mpi / 2]')" '[true,2,"MPI_Recv",true]'
equal "$(jq -sc 'map(.ranks[].microseconds_in_mpi | last > 0)' run.json.parts/*[0-9].json)" '[true,true]'

# What the killed job has left is not taken for another run's, and goes once a run has ended.
jq '.run = "another"' run.json >heading.json
mv heading.json run.json
refuses "holds no figures" weft report run.json
WEFT_PROFILE=run.json mpiexec -n 2 "$runs" names
equal "$(report run.json .unfinished)" false
[[ ! -e run.json.parts ]] || fail "the parts are left: $(ls run.json.parts)"
