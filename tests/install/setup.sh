#!/usr/bin/env bash
# tools/setup takes the launchers in their order, and installs only what is missing. Mocks stand in for the installers.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

# mock NAME [SCRIPT] makes a program that logs its arguments.
mock() {
    # shellcheck disable=SC2016 # the mock expands these
    printf '#!%s\necho "${0##*/} $*" >>%q\n%s\n' "$BASH" "$PWD/log" "${2:-}" >"bin/$1"
    chmod +x "bin/$1"
}

setup() {
    : >log
    env -u WEFT_LAUNCHER PATH="$path" XDG_CACHE_HOME="$PWD/cache" "$checkout/tools/setup" "$@"
}

cp_mock="cp $(printf %q "$PWD/bin/cmake")"
path=$(path_with bash cat env dirname realpath rm mkdir cp)
for program in gcc gfortran python3 cmake ninja pkg-config prterun; do
    mock $program
done
mock sudo '"$@"'
refuses usage setup everything

# Missing packages are named, or installed where there is apt-get.
mock pkg-config "[[ \$2 != ucx ]]"
rm bin/ninja
refuses "then try again: ninja-build libucx-dev" setup
mock apt-get "[[ \$* != *openmpi-bin* ]] || $cp_mock bin/mpirun.openmpi"
prints "installing from Debian: ninja-build libucx-dev" setup
contains "$(<log)" "--no-install-recommends ninja-build libucx-dev"
mock pkg-config
mock ninja

# A prterun on PATH comes first.
mock mamba "mkdir -p \"\$5/bin\" && $cp_mock \"\$5/bin/prterun\""
setup hosts
lacks "$(<log)" apt-get
lacks "$(<log)" mamba

# One host needs none.
rm bin/prterun
setup
lacks "$(<log)" apt-get
lacks "$(<log)" mamba

# Then conda-forge's, which is installed once, where mpiexec finds it.
setup hosts
contains "$(<log)" "--channel conda-forge openmpi=5"
equal "$(env -u WEFT_LAUNCHER PATH="$path" XDG_CACHE_HOME="$PWD/cache" "$build/bin/mpiexec" --show-launcher)" \
    "$PWD/cache/weft/openmpi/bin/prterun"
setup hosts
lacks "$(<log)" mamba

# Then Debian's, if conda fails or is not there.
rm -r cache
mock mamba false
prints "installing from Debian: openmpi-bin" setup hosts
rm bin/mamba bin/mpirun.openmpi
prints "installing from Debian: openmpi-bin" setup hosts
