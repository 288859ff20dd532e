# What these tests share. Their first argument is the build folder, and their second a shape.
# shellcheck shell=bash disable=SC2034 # the tests use these variables
set -euo pipefail
unset "${!WEFT_@}"
export UCX_NET_DEVICES=lo

readonly build=$1 shape=${2:-threads}
readonly bench=$build/bin/weft-bench load=$build/bin/weft-load
load_script=$(dirname "${BASH_SOURCE[0]}")/../../tools/load
mpiexec=("$build/bin/mpiexec" --bind-to none)

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# on RANKS PROGRAM [ARGUMENT...] runs it in the test's shape, and leaves what it printed in `output`.
on() {
    case $shape in
    threads) output=$("$2" --threads "$1" "${@:3}") ;;
    processes) output=$("${mpiexec[@]}" -n "$@") ;;
    ucx) output=$(WEFT_TRANSPORT=ucx "${mpiexec[@]}" -n "$@") ;;
    esac
}

has_line() {
    grep -Eq -- "$1" <<<"$output" || fail "no line fits \"$1\" in: $output"
}

# refused PATTERN COMMAND...
refused() {
    ! output=$("${@:2}" 2>&1) || fail "this succeeded: ${*:2}"
    has_line "$1"
}

# names_in PROGRAM HEADING prints the first word of each line of that part of its help.
names_in() {
    "$1" --help | sed -n "/^$2/,/^\$/s/^  \([^ ]*\).*/\1/p"
}
