#!/usr/bin/env bash
# mpiexec places processes on two hosts, and brings them the settings and nothing else.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

"$checkout/tools/two-hosts" true

on_hosts() {
    "$checkout/tools/two-hosts" "$build/bin/mpiexec" "$@" | sort | paste -sd '|'
}

equal "$(on_hosts -n 3 -host left:1,right:2 hostname)" "left|right|right"
equal "$(on_hosts -n 4 -host left,right hostname)" "left|left|right|right"
equal "$(on_hosts -n 1 -host right hostname : -n 2 -host left hostname)" "left|left|right"

# A daemon that has its pool of 16 threads now and then loses a process as brief as those.
# shellcheck disable=SC2016 # the process expands the variable
daemon_threads=$(on_hosts -n 1 -host right sh -c 'ls /proc/$PPID/task | wc -l')
((daemon_threads > 0 && daemon_threads < 16)) || fail "the launcher's daemon has $daemon_threads threads"

export WEFT_FIFOS=3 OMP_PLACES='{0},{1}' UCX_TLS='tcp, self' PRIVATE=yes LD_LIBRARY_PATH=
# shellcheck disable=SC2016 # the process expands the variables
report=(sh -c 'echo "$WEFT_FIFOS $OMP_PLACES $UCX_TLS [$PRIVATE] [$LD_LIBRARY_PATH]"')
equal "$(on_hosts -n 1 -host right "${report[@]}")" "3 {0},{1} tcp, self [] []"
equal "$(on_hosts -n 1 -host left true : -n 1 -host right -x PRIVATE "${report[@]}")" "3 {0},{1} tcp, self [yes] []"

"$checkout/tools/two-hosts" sh -c 'touch /dev/shm/mark && ssh right test ! -e /dev/shm/mark' ||
    fail "the hosts share memory"
