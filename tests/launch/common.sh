# shellcheck shell=bash disable=SC2034 # the tests use the variables
# What the tests of launching share. Each gets the build tree as its argument, and starts in an empty folder.
script=$(realpath -- "$0")
# shellcheck source=../install/common.sh
source "${BASH_SOURCE[0]%/*}/../install/common.sh"

mpiexec=$build/bin/mpiexec member=$build/tests/bin/launch.member two_hosts=$checkout/tools/two-hosts
weft=$build/bin/weft cache=${XDG_CACHE_HOME:-$HOME/.cache}/weft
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
    local deadline=$((SECONDS + 60))
    while ((SECONDS < deadline)); do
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

# joined COMMAND... prints its output, sorted, on one line, and the status if that is not 0.
joined() {
    local status
    status=$(status_of "$@")
    ((status == 0)) || echo "status $status" >>output
    sort output | paste -sd '|'
}

# serves_two_hosts LAUNCHER... is for a command that starts a process on "left" and one on "right".
serves_two_hosts() {
    local pair='0 of 2 sum 1 part 0 node 1|1 of 2 sum 1 part 0 node 1'
    equal "$(joined "$@" "$member" introduce)" "$pair"
    equal "$(joined "$@" "$member" sessions)" "2 in a session|2 in a session"
    equal "$(joined "$@" "$member" run "'$member' introduce")" "0 of 1 sum 0 part 0 node 1|$pair|the command gave 0"
    equal "$(joined "$@" "$member" spawn "$member")" "spawn: started"
    equal "$(joined "$@" "$weft" run --ranks-per-process 2 -- "$member" introduce)" \
        "0 of 4 sum 6 part 0 node 2|1 of 4 sum 6 part 0 node 2|2 of 4 sum 6 part 0 node 2|3 of 4 sum 6 part 0 node 2"
    for end in abort exit; do
        local status
        status=$(status_of "$@" "$member" $end 7)
        ((status != 0 && status != 124)) || fail "$end gave the status $status: $(<output)"
    done
}

need_prterun() {
    prterun=$("$mpiexec" --show-launcher) || skip "there is no prterun"
}
