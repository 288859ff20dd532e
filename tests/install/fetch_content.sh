#!/usr/bin/env bash
# FetchContent builds Weft from a git URL, optimised, and without its tests or examples.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

mkdir repository
cp -r "$checkout"/{CMakeLists.txt,examples,include,lib,tests,tools} repository
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=Test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet --message=Weft

builds_project FetchContent -DURL="file://$PWD/repository"
loads build/heat build/_deps/weft-build/lib
prints "0 tests failed out of 2" ctest --test-dir build --output-on-failure
unoptimised=$(ninja -C build -t commands | grep -- ' -c .*/weft-src/.*\.c$' | grep -cv -- ' -O2 ' || true)
contains "$(ninja -C build -t commands weft | grep -m 1 'error\.c')" " -O2 "
contains "sources without -O2: $unoptimised." ": 0."
contains "$(<build/CMakeCache.txt)" $'CMAKE_BUILD_TYPE:STRING=\n'

fetched=build/_deps/weft-build/bin
if [[ -e $fetched/mpifort ]]; then
    $fetched/mpifort -fopenmp "$checkout/examples/ring.f90" -o ring
    prints "on 4 ranks" $fetched/mpiexec -n 2 ./ring
fi
