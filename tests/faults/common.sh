# What the scripts here share. Each takes the build folder as its first argument, and works in a folder of its own.
# shellcheck shell=bash disable=SC2034 # the scripts use the variables
set -euo pipefail

script=$(realpath -- "$0") arguments=("$@")
mpiexec=$1/bin/mpiexec programs=$1/tests/bin
deny=$programs/faults.deny starter=$programs/faults.starter traffic=$programs/faults.traffic
victim=$programs/faults.victim edges=$programs/faults.edges
job='' pids=()

scratch=$(mktemp -d)
cd "$scratch"
export TMPDIR=$scratch # a launcher that is killed leaves its folder behind
ulimit -c 0

clean_up() {
    [[ -z $job ]] || kill -KILL "$job" "${pids[@]}" 2>/dev/null || true
    rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
    echo "FAILED: $*"
    cat output
    exit 1
}

skip() {
    echo "skipped, because $*"
    exit 77
}

# Starts the script again, with a /dev/shm and System V segments that only it can see.
use_private_shared_memory() {
    if [[ ${HAS_PRIVATE_SHARED_MEMORY:-} ]]; then
        mount -t tmpfs -o size=64m private /dev/shm
        return
    fi
    local isolate=(unshare --mount --ipc) refusal
    ((EUID == 0)) || isolate+=(--map-root-user)
    refusal=$("${isolate[@]}" mount -t tmpfs private /dev/shm 2>&1) || skip "this system allows no private mounts: $refusal"
    cd / && clean_up
    HAS_PRIVATE_SHARED_MEMORY=yes TMPDIR=${scratch%/*} exec "${isolate[@]}" bash "$script" "${arguments[@]}"
}

# run COMMAND... leaves the file "output" and $status. A hang fails the test.
run() {
    echo "running: $*"
    status=0
    timeout --kill-after 5 60 "$@" >output 2>&1 </dev/null || status=$?
    ((status != 124)) || fail "it hangs"
}

expect_text() {
    grep -qE -- "$1" output || fail "the output lacks: $1"
}

# expect_lines COUNT PATTERN
expect_lines() {
    [[ $(grep -cE -- "$2" output) == "$1" ]] || fail "the output should have $1 lines with: $2"
}

# succeeds PATTERN COMMAND...
succeeds() {
    run "${@:2}"
    ((status == 0)) || fail "the status is $status"
    expect_text "$1"
}

# is_refused PATTERN COMMAND... wants a line of Weft's, and a status that is neither success nor a signal's.
is_refused() {
    run "${@:2}"
    expect_refusal "$1"
}

expect_refusal() {
    ((status > 0 && status < 128)) || fail "the status is $status"
    expect_text "^weft: .*($1)"
}

# start_victims PROCESSES MPIEXEC-ARGUMENT... returns once all are under way, with $job and $pids set.
start_victims() {
    echo "starting: ${*:2}"
    rm -f go
    : >output
    "$mpiexec" -n "$@" >output 2>&1 </dev/null &
    job=$! pids=()
    while ((${#pids[@]} < $1)); do
        is_alive "$job" || fail "the job did not start"
        sleep 0.05
        mapfile -t pids < <(sed -n 's/^pid //p' output)
    done
}

# A process that nobody has reaped holds nothing any more.
is_alive() {
    grep -qs '^State:.[^ZX]' /proc/"$1"/task/*/status
}

# expect_end SECONDS PID...
expect_end() {
    local deadline=$((${EPOCHREALTIME//[.,]/} + $1 * 1000000)) pid
    for pid in "${@:2}"; do
        while is_alive "$pid"; do
            ((${EPOCHREALTIME//[.,]/} < deadline)) || fail "pid $pid still runs after $1 seconds"
            sleep 0.05
        done
    done
}

# job_ends_within SECONDS leaves the launcher's $status.
job_ends_within() {
    expect_end "$1" "$job" "${pids[@]}"
    status=0
    wait "$job" || status=$?
    job=''
}
