# What the command's tests share. They run in a scratch folder, where each process of their job leaves a file pid.PID.
# Other jobs may be running, so every test names its own and ends it by pid.
# shellcheck shell=bash
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
readonly here
scratch=$(mktemp -d)
cd "$scratch"
export LC_ALL=C.UTF-8 UCX_NET_DEVICES=lo
unset "${!WEFT_@}"
launcher=
pids=()

weft() {
    "$COMMAND_UNDER_TEST" "$@"
}

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
    [[ ! -s job.log ]] || cat job.log >&2
    exit 1
}

# eventually COMMAND... gives the command 30 seconds to succeed.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true: $*; $(cat report.json 2>/dev/null)"
        sleep 0.05
    done
}

has_pids() {
    kill -0 "$launcher" || fail "the job has ended"
    mapfile -t pids < <(compgen -G 'pid.*' | cut -d. -f2)
    ((${#pids[@]} == $1))
}

# start_job PROCESSES PROGRAM [ARGUMENT...] sets `job` to the pid of one of its processes.
start_job() {
    "$MPIEXEC" --bind-to none -n "$1" "$PROGRAMS/command.$2" "${@:3}" >job.log 2>&1 </dev/null &
    launcher=$!
    eventually has_pids "$1"
    job=${pids[0]}
}

# start_scene SCENE SHAPE starts four ranks of stuck.c.
start_scene() {
    local -A processes=([processes]=4 [threads]=1 [mixed]=2 [ucx]=2)
    [[ $2 != ucx ]] || export WEFT_TRANSPORT=ucx
    SCENE=$1 start_job "${processes[$2]}" stuck "$2" 4
}

end_job() {
    [[ -n $launcher ]] || return 0
    ((${#pids[@]} > 0)) || pids=("$launcher")
    kill -KILL "${pids[@]}" 2>/dev/null || true
    wait "$launcher" 2>/dev/null || true
    launcher=
    rm -f pid.*
}

trap 'end_job; rm -rf "$scratch"' EXIT

# shows COMMAND FILTER: whether the jq filter holds for the job's report, which it leaves in report.json.
shows() {
    weft "$1" "$job" --json >report.json || fail "weft $1 failed"
    jq -e "$2" report.json >/dev/null
}

# expect_json FILTER VALUE [FILE]
expect_json() {
    local file=${3:-report.json} actual
    actual=$(jq -c "$1" "$file")
    [[ $actual == "$2" ]] || fail "$1 is $actual, not $2, in $(head -c 20000 "$file")"
}

# expect_text FILE TEXT...
expect_text() {
    local text
    for text in "${@:2}"; do
        grep -qF -- "$text" "$1" || fail "no \"$text\" in: $(cat "$1")"
    done
}

# expect_refusal STATUS TEXT ARGUMENT...: weft exits so, says why, and prints nothing else.
expect_refusal() {
    local status=0
    weft "${@:3}" >out.txt 2>error.txt || status=$?
    ((status == $1)) || fail "weft ${*:3} gave status $status, not $1: $(cat error.txt)"
    [[ ! -s out.txt ]] || fail "weft ${*:3} printed: $(cat out.txt)"
    expect_text error.txt "$2"
}

# The file is valid UTF-8, with no control character but the newline and nothing that turns the direction of text.
expect_harmless() {
    iconv -f UTF-8 -t UTF-32 "$1" >/dev/null || fail "$1 is not UTF-8"
    ! LC_ALL=C grep -qaP '[\x00-\x09\x0b-\x1f]|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]' "$1" ||
        fail "control characters in: $(cat -v "$1")"
}

# expect_output NAME ARGUMENT... compares with expected/NAME.
expect_output() {
    weft "${@:2}" | diff -u "$here/expected/$1" - || fail "weft ${*:2} differs from expected/$1"
}
