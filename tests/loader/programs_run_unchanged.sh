#!/usr/bin/env bash
# Programs in three languages behave as thread ranks as they do as processes. Usage: THIS BUILD-FOLDER
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
here=$checkout/tests/loader
PATH=$build/bin:$PATH

# same_both_ways RANKS EACH COMMAND...: the launcher tears the lines of processes, so only their words count.
same_both_ways() {
    local processes
    processes=$(mpiexec -n "$1" "${@:3}" 2>&1 <<<x | tr ' ' '\n' | sort)
    threads=$(mpiexec -n "$1" -ranks-per-process "$2" "${@:3}" 2>&1 <<<x)
    equal "$(tr ' ' '\n' <<<"$threads" | sort)" "$processes"
}

status_of() {
    "$@" >/dev/null 2>&1 <<<x && echo 0 || echo $?
}

gcc -shared -fPIC -DCOUNT=count_linked "$here/library.c" -Wl,-z,pack-relative-relocs -o liblinked.so
gcc -shared -fPIC -DCOUNT=count_opened "$here/library.c" -o libopened.so
flags=(-g -fopenmp "$here/each_rank_is_a_process.c" -L. -llinked "-Wl,-rpath,$PWD")
mpicc "${flags[@]}" -o c
same_both_ways 5 2 ./c -a -b 7
equal "$(grep -cx 'a line in two parts' <<<"$threads")" 5
prints "rank 3 of 4 ended" env WEFT_RANKS_PER_PROCESS=' 4' ./c -a -b 7 <<<x
prints "rank 5 of 6 ended" env WEFT_RANKS_PER_PROCESS=3 mpiexec -n 2 bash -c './c -a -b 7' <<<x
prints "rank 2 of 3 ended" mpiexec -n 3 -ranks-per-process Auto ./c -a -b 7 <<<x
equal "$(status_of mpiexec -n 4 -ranks-per-process 4 ./c -a -b 7 fail)" 9
equal "$(status_of mpiexec -n 4 -ranks-per-process 2 ./c 6)" 6
refuses "without calling MPI_Finalize" env WEFT_RANKS_PER_PROCESS=2 ./c 0
refuses "from 1 to 16384" env WEFT_RANKS_PER_PROCESS=many ./c
refuses "from 1 to 16384" mpiexec -ranks-per-process 0 ./c

gcc -no-pie "-I$build/include" "${flags[@]}" "-L$build/lib" "-Wl,-rpath,$build/lib" -lmpi_abi -o fixed
refuses "linked to a fixed address" mpiexec -n 2 -ranks-per-process 2 ./fixed

stops=$(WEFT_RANKS_PER_PROCESS=3 gdb -batch -ex 'break check_mpi_objects' -ex run -ex continue -ex continue --args ./c -a -b 7 2>&1 <<<x)
equal "$(grep -c 'hit Breakpoint.*check_mpi_objects () at .*each_rank_is_a_process.c' <<<"$stops")" 3

mpicxx "$here/statics.cpp" -o cxx
expected='destroyed 0 destroyed 1 destroyed 2 destroyed 3 ten is 10 ten is 10 ten is a ten is a'
equal "$(mpiexec -n 4 -ranks-per-process 4 ./cxx 2>&1 | sort | xargs)" "$expected"

if [[ -e $build/bin/mpifort ]]; then
    mpifort "$here/units.f90" -o fortran
    same_both_ways 4 2 ./fortran
    equal "$(grep -cx 'total 4' <<<"$threads")" 4
    equal "$(cat unit? | grep -c 'left open')" 4
fi

mpich=${XDG_CACHE_HOME:-$HOME/.cache}/weft/mpich
if [[ -e $mpich/lib/libmpi.so.12 ]]; then
    g++ "$here/statics.cpp" "-I$mpich/include" "-L$mpich/lib" "-Wl,--allow-shlib-undefined,-rpath,$mpich/lib" -lmpi -o for_mpich
    equal "$(mpiexec -n 4 -ranks-per-process 2 ./for_mpich 2>&1 | sort | xargs)" "$expected"
fi
