#!/usr/bin/env bash
# Libraries, tools, OpenMP runtimes and interpreters as thread ranks. Usage: THIS BUILD-FOLDER
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
here=$checkout/tests/loader
PATH=$build/bin:$PATH
unset OMP_NUM_THREADS

# gives LINES COMMAND...: its sorted lines, with commas between.
gives() {
    equal "$("${@:2}" 2>&1 | sort | paste -sd,)" "$1"
}

two() {
    mpiexec -n 2 -ranks-per-process 2 "$@"
}

echo 'V1 { global: count_linked; };' >versions
gcc -shared -fPIC -DCOUNT=count_linked "$here/library.c" -Wl,--version-script=versions -o liblinked.so
mpicc -shared -fPIC "$here/tool.c" -ldl -o libtool.so
flags=("$here/uses_libraries.c" -L. -llinked "-Wl,-rpath,$PWD")
mpicc "${flags[@]}" -o plain
mpicc "${flags[@]}" -ltool -o with_tool
mpicc "${flags[@]}" "$here/tool.c" -ldl -o holds_tool
with_tool='counted 101,counted 101,tool saw 2 1,tool saw 2 1,tool started 1,tool started 1'
gives "$with_tool" two ./with_tool
gives "$with_tool" two ./holds_tool
gives "$with_tool" env WEFT_RANKS_PER_PROCESS=2 ./with_tool
gives "$with_tool" env WEFT_RANKS_PER_PROCESS=2 LD_PRELOAD=./libtool.so ./plain
gives 'counted 101,counted 102' env WEFT_SHARED_LIBRARIES='libnone, LibLink' mpiexec -n 2 -ranks-per-process 2 ./plain

# A compiler whose default is a fixed address.
export WEFT_CC='gcc -fno-pie -no-pie'
mpicc "${flags[@]}" -o moved
gives 'counted 101,counted 101' two ./moved
gcc -fno-pie -c "-I$build/include" "$here/uses_libraries.c"
prints "cannot run as thread ranks" mpicc uses_libraries.o "${flags[@]:1}" -o fixed
gives 'counted 101' ./fixed
unset WEFT_CC

mpicxx "$here/callbacks.cpp" -o callbacks
gives 'called 1 1,called 2 1,thrown 0,thrown 1,thrown 2' mpiexec -n 3 -ranks-per-process 2 ./callbacks

for compiler in gcc clang; do
    mpicc -cc=$compiler -D_GNU_SOURCE -fopenmp "$here/openmp_share.c" -o openmp
    (($(nproc) >= 2)) || continue
    OMP_PROC_BIND=true OMP_PLACES=threads two ./openmp >teams
    equal "$(grep -c 'sharers 1' teams)" 2
    (($(awk '{ sum += $2 } END { print sum }' teams) <= $(nproc))) || fail "the teams outnumber the cores: $(<teams)"
done

gcc "-I$build/include" "$here/interpreter.c" -ldl "-Wl,-rpath,$build/lib" -o interpreter
refuses "WEFT_RANK_INTERPRETERS=interpreter" two ./interpreter libmpi_abi.so.1
export WEFT_RANK_INTERPRETERS='julia, interp'
gives 'of 2,of 2' two ./interpreter libmpi_abi.so.1
gives 'of 2,of 2' two ./interpreter "$build/lib/libmpi_abi.so.1"
unset WEFT_RANK_INTERPRETERS

cat >ranks.py <<'PYTHON'
import ctypes, os, sys
mpi, rank, world = ctypes.CDLL("libmpi_abi.so.1"), ctypes.c_int(), ctypes.c_void_p(0x101)
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
os.environ["OWN"] = sys.own = str(rank.value)
mpi.MPI_Barrier(world)
print(rank.value, sys.own, os.popen("echo $OWN").read().strip())
mpi.MPI_Finalize()
PYTHON
python=$(python3 -c 'import sys; print(sys.executable)')
if [[ $(readelf -h "$python") == *"Type:"*" EXEC "* ]]; then
    refuses "linked to a fixed address" two "$python" ranks.py
else
    gives '0 0 0,1 1 1' two "$python" ranks.py
fi
