# MPI_Init waits for a process that is slow to start, but not for one that has ended.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2016 # the inner shell expands it
after=(bash -c 'sleep "$0" && exec "$@"')

succeeds '^2 processes' "$mpiexec" -n 1 "$starter" : -n 1 "${after[@]}" 2.5 "$starter"

# The launcher itself objects if the other process had joined by then.
run "$mpiexec" -n 1 true : -n 1 "${after[@]}" 0.5 "$starter"
((status != 0)) || fail "the status is 0"
expect_text 'process 0 has ended without starting MPI|did not call "init" before exiting'
