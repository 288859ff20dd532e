#!/usr/bin/env bash
# Under options that change Fortran's default kinds a program gets right values, or a refusal that names the cause.
# Usage: THIS MPIFORT [ITS-OPTION...]
set -euo pipefail
source=$(dirname "$(realpath -- "$0")")/kinds.F90
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mpifort=("$@")

# runs BINDING OPTION... and refuses WORDS BINDING OPTION...
runs() {
    "${mpifort[@]}" -DBINDING="$1" "${@:2}" "$source" -o program && ./program
}
refuses() {
    local message
    if message=$(runs "${@:2}" 2>&1) || [[ $message != *"$1"* ]]; then
        echo "with ${*:2}, no refusal has said \"$1\": $message"
        exit 1
    fi
}

for binding in 1 2 3; do
    runs $binding -DTYPE=MPI_REAL -std=f2018 -w
    runs $binding -DTYPE=MPI_REAL8 -fdefault-real-8
    refuses 'compiled with a wider default' $binding -DTYPE=MPI_REAL -fdefault-real-8
done
runs 1 -DTYPE=MPI_REAL8 -freal-4-real-8
runs 2 -DTYPE=MPI_REAL8 -fdefault-integer-8 -fdefault-real-8
refuses weft_needs_4_byte_integers 1 -DTYPE=MPI_REAL -fdefault-integer-8 -mpi-integer=4
refuses weft_needs_8_byte_integers 1 -DTYPE=MPI_REAL -mpi-integer=8
refuses 'INTEGER(8) to INTEGER(4)' 2 -DTYPE=MPI_REAL -fdefault-integer-8 -mpi-integer=4

# The link finds the width in the objects, and a program with the wrong library does not start.
"${mpifort[@]}" -DBINDING=1 -DTYPE=MPI_REAL -fdefault-integer-8 -c "$source" -o wide.o
"${mpifort[@]}" wide.o -o program
./program
"${mpifort[@]}" -mpi-integer=4 wide.o -o program
message=$(./program 2>&1) && exit 1
[[ $message == *"4-byte and with 8-byte integers"* ]]

# mpif.h is Fortran 95 in fixed form too, and leaves the usual names to the program.
printf '      %s\n' 'subroutine older(kind, min, size)' "include 'mpif.h'" 'integer kind, min, size' 'end' >older.f
"${mpifort[@]}" -std=f95 -c older.f
