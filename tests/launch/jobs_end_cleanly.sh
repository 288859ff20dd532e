#!/usr/bin/env bash
# Signals arrive as they came, the status tells what happened, and no process stays behind.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

equal "$(status_of "$mpiexec" -n 1 sleep 100 : -n 1 sh -c 'exit 42')" 42
equal "$(<output)" "mpiexec: rank 1 exited with the status 42"
equal "$(status_of "$mpiexec" -n 1 sh -c 'trap "" TERM; sleep 100' : -n 1 sh -c 'kill -SEGV $$')" 139
contains "$(<output)" "rank 1 was killed by signal 11"
equal "$(status_of "$mpiexec" -n 2 "$member" abort 7)" 7
equal "$(status_of "$mpiexec" -n 2 "$member" abort 0)" 0
equal "$(status_of "$mpiexec" -n 2 "$member" quit 0)" 1
contains "$(<output)" "rank 1 exited without calling MPI_Finalize"
equal "$(status_of "$mpiexec" -n 2 "$member" finish)" 5
contains "$(<output)" finished
equal "$(status_of "$mpiexec" -n 2 --timeout 1 sleep 100)" 110
equal "$(MPIEXEC_TIMEOUT=1 status_of "$mpiexec" -n 2 sleep 100)" 110
equal "$(status_of "$mpiexec" -n 2 -print-all-exitcodes true)" 0
contains "$(<output)" "rank 1 ended with the status 0"

# start SCRIPT [OPTION...] runs two ranks that each add a line to the file "ready".
start() {
    rm -f ready
    "$mpiexec" -n 2 "${@:2}" bash -c "$1" >output 2>&1 &
    job=$!
    await has_lines 2 ready
}

expect_status() {
    local status=0
    wait "$job" 2>/dev/null || status=$?
    equal $status "$1"
}

# Ranks that abort at once end their process, even while the launcher gives no answer.
for _ in {1..10}; do
    equal "$(status_of "$mpiexec" -n 4 -ranks-per-process 2 "$member" all-abort true)" 7
done
for each in 1 2; do
    rm -f ready stopped
    "$mpiexec" -n 2 -ranks-per-process $each sh -c 'echo $$ >>ready; exec "$@"' sh \
        "$member" all-abort 'echo >waits; until [ -e stopped ]; do sleep 0.05; done' >output 2>&1 &
    job=$!
    await rm waits 2>/dev/null
    kill -STOP "$job"
    touch stopped
    # shellcheck disable=SC2046 # they are several pids
    await are_gone $(<ready)
    kill -CONT "$job"
    expect_status 7
done

for signal in INT TERM HUP USR1 USR2; do
    start "trap 'sleep 0.\$((3 * WEFT_RANK)); echo caught $signal; exit 3' $signal; echo >>ready; while :; do sleep 0.05; done"
    kill -$signal "$job"
    expect_status 3
    [[ $signal == USR* ]] || equal "$(grep -c "caught $signal" output)" 2
done
start 'trap "" TERM; echo $$ >>ready; sleep 100' -grace 1
kill -TERM "$job"
expect_status 137

start 'echo $$ >>ready; exec sleep 100'
kill -TSTP "$job"
await grep -q '^State:.T' "/proc/$(head -n 1 ready)/status"
await grep -q '^State:.T' "/proc/$job/status"
kill -CONT "$job"
await grep -q '^State:.S' "/proc/$(head -n 1 ready)/status"
kill -INT "$job"
expect_status 130

# Each rank has a child with a bare environment, and one in a session of its own.
family='env -i sleep 100 & first=$!; setsid sleep 100 & echo $$ $first $! >>ready'
for signal in KILL TERM; do
    start "$family; wait" -grace 1
    kill -$signal "$job"
    # shellcheck disable=SC2046 # they are several pids
    await are_gone $(<ready)
done
start "$family; exec > >(sleep 1; cat >filtered.\$WEFT_RANK); echo late"
expect_status 0
# shellcheck disable=SC2046
are_gone $(<ready) || fail "the job left a process"
equal "$(<output)" "mpiexec: ending 4 processes that the job left running"
equal "$(<filtered.1)" late

# What mpiexec inherits from a shell is none of the job's.
bash -c 'sleep 100 & echo $! >bystander; exec "$0" -n 1 true' "$mpiexec"
kill "$(<bystander)"

mkdir temporary
TMPDIR=$PWD/temporary "$mpiexec" -n 2 "$member" run 'ls -A "$TMPDIR" >files' >/dev/null
equal "$(<files)" ""
