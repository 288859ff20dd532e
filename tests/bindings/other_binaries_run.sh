#!/usr/bin/env bash
# Programs that are linked to another MPI's libraries, with a run path that leads there, run on Weft with no option.
# Usage: THIS BUILD-FOLDER mpich|openmpi
set -euo pipefail
here=$(dirname "$(realpath -- "$0")") mpiexec=$1/bin/mpiexec abi=$2
other=${XDG_CACHE_HOME:-$HOME/.cache}/weft/$abi
[[ -e $other/lib/libmpi.so ]] || { echo "skipped: tools/setup mpich hosts installs MPICH and Open MPI" && exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
flags=("-I$other/include" "-I$other/lib" "-L$other/lib" "-Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,$other/lib")
if [[ $abi == mpich ]]; then
    c_libraries=(-lmpicxx -lmpi) fortran_libraries=(-lmpifort -lmpi)
else
    c_libraries=(-lmpi) fortran_libraries=(-lmpi_usempif08 -lmpi_usempi_ignore_tkr -lmpi_mpifh -lmpi)
fi

# runs COMMAND..., as processes and as thread ranks
runs() {
    "$mpiexec" -n 3 "$@"
    "$mpiexec" -n 3 -ranks-per-process 3 "$@"
}

gcc -c -fPIC "$here/built_for_another_mpi.c" "${flags[@]}" -o c.o
gcc c.o "${flags[@]}" -Wl,--no-as-needed "${c_libraries[@]}" -o c
runs ./c
"$mpiexec" -abi " ${abi^^}" -n 3 env ./c
runs sh -c './c; exit $?'

gcc -shared c.o "${flags[@]}" -lmpi -o libsolver.so
gcc -L. -lsolver "-Wl,--allow-shlib-undefined,-rpath,$work" -o through_library
runs ./through_library
runs python3 -c 'import ctypes; exit(ctypes.CDLL("./libsolver.so").main())'

if [[ $abi == mpich ]]; then
    gcc "$here/bounds_by_mpich.c" "${flags[@]}" -lmpi -o bounds
    UCX_TLS=self FI_PROVIDER=shm ./bounds >by_mpich
    "$mpiexec" -n 1 ./bounds | diff by_mpich -
fi

if command -v gfortran >/dev/null; then
    gfortran -w -std=legacy -DHEADER "$here/older_interfaces_work.F90" "${flags[@]}" "${fortran_libraries[@]}" -o header
    runs ./header
fi

# A later gfortran may have made the modules, in a form that this one cannot read.
if gfortran -fsyntax-only "-I$other/include" "-I$other/lib" -ffree-form -x f95 - <<<'use mpi_f08; end' 2>/dev/null; then
    gfortran "$here/built_for_another_mpi.F90" "${flags[@]}" "${fortran_libraries[@]}" -o modules
    runs ./modules
fi

gcc -shared -x c - -Wl,-soname,libmpi.so.20 -o libmpi.so.20 <<<'int MPI_Init;'
gcc -x c - -x none libmpi.so.20 "-Wl,-rpath,$work" -o too_old <<<'extern int MPI_Init; int main(void) { return MPI_Init; }'
for command in ./too_old 'sh -c true;./too_old'; do
    # shellcheck disable=SC2086 # it is several words
    message=$("$mpiexec" -n 1 $command 2>&1) && exit 1
    [[ $message == *"libmpi.so.20"*"does not serve"* ]]
done
