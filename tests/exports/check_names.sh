#!/bin/bash
# Usage: check_names.sh CHECK LIBRARY SOURCE-FOLDER COMPILER
# Compares the names that the library exports with those that the headers declare, the library uses and the tests call.
set -euo pipefail
export LC_ALL=C
check=$1 library=$2 source=$3 compiler=$4
name='P?MPIX?_(T_)?[A-Za-z][a-z][a-z0-9_]*'

exported() {
    nm --dynamic --defined-only "$library" | awk '$3 !~ /^MPI_F(08)?_STATUS(ES)?_IGNORE$/ { print $3 }' | sort
}

declared() {
    "$compiler" -E -P "$source/include/mpix.h" | grep -v '^typedef' | grep -oE "\b$name\(" | tr -d '(' | sort -u
}

# The C code under some folders, without its comments and strings.
code_in() {
    find "$@" -name '*.[ch]' -exec cat {} + | sed -zE 's,/\*([^*]|\*+[^*/])*\*+/|//[^\n]*|"([^"\\\n]|\\.)*",,g'
}

# none COMPLAINT fails if anything comes in.
none() {
    local found
    found=$(cat)
    [[ -z $found ]] || { printf '%s (%d):\n%s\n' "$1" "$(wc -l <<<"$found")" "$found" && false; }
}

library_matches_headers() {
    declared | grep -Ev '_(c|f|f08)2(c|f|f08)$' | grep -c '^MPI_' | sed '/^664$/d' | none "mpi.h does not declare the 664 functions of the ABI, but"
    comm -23 <(declared) <(exported) | none "Declared but not exported"
    comm -13 <(declared) <(exported) | none "Exported but not declared"
    comm -3 <(exported | sed -n 's/^P//p') <(exported | grep '^MPI') | none "Without a twin"
    nm --dynamic --defined-only "$library" | awk '{ address[$3] = $1 }
        END { for (call in address) if (call ~ /^MPI.*[a-z]/ && address[call] != address["P" call]) print call }' |
        none "Not the same function as its twin"
}

# A definition starts in the first column, and any use would be indented.
# MPIX_Init_endpoints calls MPI_Init on purpose: profiling tools start there.
library_never_calls_itself() {
    comm -12 <(exported | grep -vx MPI_Init) <(code_in "$source/lib" -name bindings -prune -o -name loader -prune -o | grep '^ ' | grep -oE "\b$name\b" | sort -u) |
        none "Used in the library's source"
    comm -12 <(exported | grep -vx MPI_Init) <(readelf --relocs --wide "$library" | grep -oE "\b$name\b" | sort -u) |
        none "Referred to by the library's code"
}

every_call_is_tested() {
    comm -23 <(exported | grep '^MPI') <(cd "$source" && code_in tests examples | grep -oE "\b$name\b" | sort -u) |
        none "Called by no test or example"
}

"$check"
