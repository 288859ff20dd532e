#!/usr/bin/env bash
# An installed tree is complete, and works after it has been moved to a path with a space.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

cmake --install "$build" --prefix "$PWD/first"
mv first "$prefix"

for file in bin/{mpicc,mpicxx,mpiexec,weft} include/{mpi,mpix}.h lib/libmpi_abi.so{,.1} lib/pkgconfig/weft.pc \
    lib/cmake/Weft/WeftConfig.cmake; do
    [[ -e $prefix/$file ]] || fail "$file is not installed"
done
equal "$(grep -rIlF -e "$checkout" -e "$build" "$prefix")" ""
run_paths=$(readelf -d {"$prefix","$build"}/{lib/libmpi_abi.so.1,bin/weft} | grep PATH)
for entry in "$build" '[:' '::' ':]'; do # an empty entry means the current folder
    lacks "$run_paths" "$entry"
done

library=$prefix/lib/libmpi_abi.so.1
contains "$(readelf -d "$library")" "soname: [libmpi_abi.so.1]"
equal "$(ldd "$library" | grep -E 'lib(mpi|open-pal|open-rte|prrte)')" ""

prints "WEFT_FIFOS" "$prefix/bin/weft" settings
"$prefix/bin/mpicc" -fopenmp "$checkout/examples/heat.c" -o heat -lm
loads heat "$prefix/lib"
solves_heat "$prefix/bin/mpiexec" ./heat
