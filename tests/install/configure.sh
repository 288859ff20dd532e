#!/usr/bin/env bash
# Plain CMake makes a portable Release build, needs no launcher, and names what is missing.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

no_launcher=(env WEFT_LAUNCHER=/nowhere/prterun cmake -S "$checkout" -B build)
lacks "$("${no_launcher[@]}" -DBUILD_TESTING=OFF 2>&1)" launcher
[[ -e build/build.ninja && ! -e build/tests ]] || fail "BUILD_TESTING=OFF is not honoured"

flags=$(ninja -C build -t commands weft)
contains "$flags" " -O2 "
contains "$flags" " -flto"
lacks "$flags" -Werror
lacks "$flags" -march

"${no_launcher[@]}" -DBUILD_TESTING=ON -DWEFT_STRICT=ON
contains "$(ninja -C build -t commands weft)" -Werror
lacks "$(ninja -C build -t commands harness | grep harness.c)" -Werror
refuses "accepts address or thread" cmake -B build -S "$checkout" -DWEFT_SANITIZE=memory

! message=$(PKG_CONFIG_LIBDIR=/nowhere PKG_CONFIG_PATH='' cmake -S "$checkout" -B bare 2>&1) || fail "no library is missed"
for package in libucx-dev libpmix-dev libhwloc-dev libjansson-dev; do
    contains "$message" $package
done
