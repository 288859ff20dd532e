#!/usr/bin/env bash
# Signals, crashes, output and descriptors of thread ranks. Usage: THIS BUILD-FOLDER
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
PATH=$build/bin:$PATH
fates=$build/tests/bin/loader.fates
ulimit -c 0

alone() {
    WEFT_RANKS_PER_PROCESS=3 "$fates" "$@" </dev/null
}

# ends_with STATUS COMMAND... leaves the output in $output.
ends_with() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    [[ $status == "$1" ]] || fail "${*:2} ended with status $status, not $1: $output"
}

# in_background FATE starts a process that leads a group, as $process, and waits until it is ready.
in_background() {
    rm -f ready
    WEFT_RANKS_PER_PROCESS=3 setsid "$fates" "$1" </dev/null >out 2>&1 &
    process=$!
    trap 'kill -KILL $process 2>/dev/null || true' EXIT
    until [[ -e ready ]]; do
        kill -0 $process || fail "$(<out)"
        sleep 0.05
    done
}

for group in '' -; do
    in_background signals
    kill -s RTMIN -- $group$process
    kill -s USR1 -- $group$process
    wait $process
    equal "$(sort out | xargs)" "rank 0 saw 1 rank 1 saw 1 rank 2 saw 1"
done

ends_with 139 alone crash
contains "$output" "weft: rank 1: ended by signal 11 (SIGSEGV)"
equal "$(grep -o 'rank . flushed' <<<"$output" | sort | xargs)" "rank 0 flushed rank 1 flushed rank 2 flushed"
equal "$(grep -c saved <<<"$output")" 2
ends_with 3 mpiexec -n 4 -ranks-per-process 2 "$fates" abort
contains "$output" "weft: rank 1: MPI_Abort"
contains "$output" unflushed
refuses "weft: rank 1: MPI_Send" alone mistake
refuses "ran another program to start MPI in its place" alone exec
refuses "ended without starting MPI" alone absent
equal "$(mpiexec -n 4 -ranks-per-process 2 "$fates" help | xargs)" "usage usage usage usage"
equal "$(alone thread | xargs)" "finished finished finished"
equal "$(alone resources | xargs)" "own own own"
core=$(taskset -cp $$ | grep -oE '[0-9]+$')
for schedule in auto kernel; do
    crowded=(env WEFT_SCHEDULE="$schedule" WEFT_RANKS_PER_PROCESS=3 taskset -c "$core" "$fates")
    equal "$("${crowded[@]}" time | xargs)" "counted counted counted"
    equal "$("${crowded[@]}" timers | xargs)" "saw 1 saw 1 saw 1"
done
for transport in auto ucx; do
    equal "$(WEFT_TRANSPORT=$transport mpiexec -n 4 -ranks-per-process 2 "$fates" files | xargs)" "written written written written"
done

equal "$(alone lines | grep -cE '^[012] 0+ end$')" 9000
equal "$( (alone lines 2>/dev/null || true) | head -n 1 | grep -c end)" 1
alone lines >&- 2>&-

# The command names each rank with its pid, and takes either kind of pid. No rank outlives its process.
in_background hang
until [[ $(weft why $process 2>&1 || true) == *Cycle:* ]]; do sleep 0.1; done
rank=$(<ready)
equal "$( (weft why "$rank" --json || true) | jq '[.. | objects | select(.rank == 1 and .thread) | .thread][0]')" "$rank"
kill -KILL $process
wait $process 2>/dev/null || true
while [[ -e /proc/$rank/exe ]]; do sleep 0.05; done

in_background hang
kill -TERM $process
status=0
wait $process 2>/dev/null || status=$?
equal "$status $(<out)" "143 "
