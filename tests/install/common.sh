# shellcheck shell=bash disable=SC2034 # the tests use the variables
# What the install tests share. Each gets the build tree as its argument, and starts in an empty folder.
set -euo pipefail

checkout=$(realpath -- "${BASH_SOURCE[0]%/*}/../..")
build=$1
version=$(sed -n 's/^#define WEFT_VERSION "\(.*\)"/\1/p' "$checkout/include/mpi.h")
prefix="$build/tests/install/work/moved_tree/second place" # the installation that moved_tree.sh leaves
work=$build/tests/install/work/$(basename "$0" .sh)
rm -rf "$work"
mkdir -p "$work"
cd "$work"
export CMAKE_GENERATOR=Ninja OMP_NUM_THREADS=2
unset WEFT_CC WEFT_CXX

fail() {
    printf '%s:%s: FAILED: %s\n' "$0" "${BASH_LINENO[-2]}" "$*" >&2
    exit 1
}

skip() {
    echo "Skipped, because $*"
    exit 77
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] || fail "got \"$1\", not \"$2\""
}

# contains TEXT WORDS
contains() {
    [[ $1 == *"$2"* ]] || fail "\"$2\" is not in: $1"
}

# lacks TEXT WORDS
lacks() {
    [[ $1 != *"$2"* ]] || fail "\"$2\" is in: $1"
}

# prints WORDS COMMAND...: the command succeeds, and its output holds the words.
prints() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2} ended with status $?: $output"
    contains "$output" "$1"
}

# refuses WORDS COMMAND...: the command fails, and its output holds the words.
refuses() {
    local output
    ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded: $output"
    contains "$output" "$1"
}

# solves_heat MPIEXEC PROGRAM runs the heat solver as 2 processes of 2 threads.
solves_heat() {
    prints "4 ranks" "$1" -n 2 "$2" 48 20
}

# loads PROGRAM FOLDER: the program finds its MPI library in that folder.
loads() {
    equal "$(realpath -- "$(ldd "$1" | sed -n 's/.*libmpi_abi.so.1 => \(.*\) (0x.*/\1/p')")" \
        "$(realpath -- "$2/libmpi_abi.so.1")"
}

# builds_project WAY [CMAKE-OPTION...] builds a copy of project/, which finds Weft in that way, in ./build.
builds_project() {
    cp -r "$checkout/tests/install/project" "$checkout/examples/heat.c" .
    mv heat.c project
    cmake -S project -B build -DWAY="$1" "${@:2}"
    cmake --build build
}

# path_with PROGRAM... prints a PATH that holds ./bin, with these programs and no others but what a test adds.
path_with() {
    mkdir -p bin
    for program; do
        ln -sf "$(type -P "$program")" bin
    done
    echo "$PWD/bin"
}
