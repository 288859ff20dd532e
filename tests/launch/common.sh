# shellcheck shell=bash disable=SC2034 # the tests use the variables
# What the tests of launching share. Each gets the build tree as its argument, and starts in an empty folder.
script=$(realpath -- "$0")
# shellcheck source=../install/common.sh
source "${0%/*}/../install/common.sh"

mpiexec=$build/bin/mpiexec member=$build/tests/bin/launch.member two_hosts=$checkout/tools/two-hosts
unset OMP_NUM_THREADS WEFT_LAUNCHER
ulimit -c 0

# The job's output, sorted, on one line.
lines() {
    "$mpiexec" "$@" | sort | paste -sd '|'
}

count() {
    "$mpiexec" "$@" echo | wc -l
}

# status_of COMMAND... leaves its output in the file "output".
status_of() {
    local status=0
    timeout --kill-after 5 60 "$@" >output 2>&1 || status=$?
    echo $status
}

# await COMMAND... repeats it until it succeeds.
await() {
    for _ in {1..1200}; do
        ! "$@" || return 0
        sleep 0.05
    done
    fail "it never came true: $*"
}

# has_lines COUNT FILE
has_lines() {
    [[ -e $2 && $(wc -l <"$2") == "$1" ]]
}

# A process that nobody has reaped holds nothing any more.
are_gone() {
    for pid; do
        ! grep -qs '^State:.[^ZX]' "/proc/$pid/status" || return 1
    done
}

# Starts the script again on "left", of two private hosts.
move_to_two_hosts() {
    [[ ${IS_ON_TWO_HOSTS:-} ]] || IS_ON_TWO_HOSTS=yes exec "$two_hosts" bash "$script" "$build"
}

need_prterun() {
    prterun=$("$mpiexec" --show-launcher) || skip "there is no prterun"
}
