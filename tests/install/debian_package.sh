#!/usr/bin/env bash
# The Debian package names its dependencies, shares no file with another MPI, works, and leaves nothing behind.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

command -v dpkg-shlibdeps >/dev/null || skip "dpkg-shlibdeps (Debian: dpkg-dev) is missing"
cpack --config "$build/CPackConfig.cmake" -B .
package=$(echo "$PWD/weft_${version}_"*.deb)

for library in libucx0 libpmix2 libhwloc15 libjansson4; do
    contains "$(dpkg-deb --field "$package" Depends)" $library
done
files=$(dpkg-deb --fsys-tarfile "$package" | tar --list | grep -v '/$' | cut -c 2-)
contains "$files" /opt/weft/lib/libmpi_abi.so.1
equal "$(grep -v weft <<<"$files")" ""

((EUID == 0)) || skip "only root can install the package; its contents are right"
! dpkg --status weft &>/dev/null || skip "a package weft is installed already; the new one's contents are right"

remove_package() {
    dpkg --purge weft
    mkdir -p /opt # which dpkg takes along if nothing else is in it
}

trap remove_package EXIT
dpkg --install "$package"
equal "$(find /usr/bin /usr/share/man/man1 /usr/share/bash-completion -name '*weft*' -xtype l)" ""

cp "$checkout/examples/heat.c" .
mpicc.weft -fopenmp heat.c -o heat -lm
loads heat /opt/weft/lib
solves_heat mpiexec.weft ./heat
if command -v mpifort.weft >/dev/null; then
    mpifort.weft -fopenmp "$checkout/examples/ring.f90" -o ring
    prints "on 4 ranks" mpiexec.weft -n 2 ./ring
fi
equal "$(mpicxx.weft --showme:command)" c++
prints WEFT_FIFOS /usr/bin/weft settings
equal "$(pkg-config --variable=libdir weft)" /opt/weft/lib
builds_project Weft
loads build/heat /opt/weft/lib

trap - EXIT
remove_package
while read -r file; do
    [[ ! -e $file && ! -L $file ]] || fail "$file is still there"
done <<<"$files"
