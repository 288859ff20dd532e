#!/usr/bin/env bash
# CMake's find_package(MPI) finds Weft for C and for C++, on PATH or under MPI_HOME.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

PATH=$prefix/bin:$PATH builds_project MPI
loads build/heat "$prefix/lib"
loads build/ranks "$prefix/lib"
prints "0 tests failed out of 2" ctest --test-dir build --output-on-failure

# CMake's own run path goes when a program is installed, so the one that the wrapper gave must hold by itself.
cmake -S project -B home -DWAY=MPI -DMPI_HOME="$prefix" -DCMAKE_SKIP_RPATH=ON
cmake --build home --target heat
loads home/heat "$prefix/lib"

if [[ -e $prefix/bin/mpifort ]]; then
    mkdir fortran
    cat >fortran/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(Ring LANGUAGES Fortran)
find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(ring "$checkout/examples/ring.f90")
target_link_libraries(ring PRIVATE MPI::MPI_Fortran OpenMP::OpenMP_Fortran)
END
    cmake -S fortran -B fortran/build -DMPI_HOME="$prefix"
    cmake --build fortran/build
    prints "on 4 ranks" "$prefix/bin/mpiexec" -n 2 fortran/build/ring
fi
