#!/usr/bin/env bash
# Programs that are linked to MPICH's libraries, with a run path that leads there, run on Weft. Usage: THIS BUILD-FOLDER
set -euo pipefail
here=$(dirname "$(realpath -- "$0")") mpiexec=$1/bin/mpiexec
mpich=${XDG_CACHE_HOME:-$HOME/.cache}/weft/mpich
[[ -e $mpich/lib/libmpi.so.12 ]] || { echo "skipped: tools/setup mpich installs MPICH" && exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
flags=("-I$mpich/include" "-L$mpich/lib" "-Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,$mpich/lib")

gcc "$here/built_for_mpich.c" "${flags[@]}" -Wl,--no-as-needed -lmpicxx -lmpi -o c
"$mpiexec" -n 3 ./c
"$mpiexec" -abi ' MPICH' -n 3 env ./c

gcc "$here/bounds_by_mpich.c" "${flags[@]}" -lmpi -o bounds
UCX_TLS=self FI_PROVIDER=shm ./bounds >by_mpich
"$mpiexec" -n 1 ./bounds | diff by_mpich -

if command -v gfortran >/dev/null; then
    gfortran -w -std=legacy -DHEADER "$here/older_interfaces_work.F90" "${flags[@]}" -lmpifort -lmpi -o fortran
    "$mpiexec" -n 3 ./fortran
fi

gcc -shared -x c - -Wl,-soname,libmpi.so.40 -o libmpi.so.40 <<<'int MPI_Init;'
gcc -x c - -x none libmpi.so.40 -o other <<<'extern int MPI_Init; int main(void) { return MPI_Init; }'
message=$("$mpiexec" -n 1 ./other 2>&1) && exit 1
[[ $message == *"libmpi.so.40"*"does not serve"* ]]
