#!/usr/bin/env bash
# A program built against MPICH's standard-ABI header and library runs on Weft's library as it is.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

mpich=${MPICH_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/weft/mpich}
[[ -e $mpich/include/mpi_abi.h ]] || skip "$mpich holds no MPICH 5; \"tools/setup mpich\" installs it"

cc -DMPI_ABI -I"$mpich/include" "$checkout/tests/install/standard_abi.c" -o program -L"$mpich/lib" -lmpi_abi \
    -Wl,--allow-shlib-undefined,--enable-new-dtags,-rpath,"$mpich/lib"
loads program "$mpich/lib"
lacks "$(cc -DMPI_ABI -I"$mpich/include" -E -dM -include mpi.h - </dev/null)" WEFT_VERSION

export LD_LIBRARY_PATH=$prefix/lib
prints "3 ranks on Weft" "$prefix/bin/mpiexec" -n 3 ./program
