#!/usr/bin/env bash
# mpicc and mpicxx answer queries, honour a chosen compiler, and keep every argument whole.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

mpicc=$prefix/bin/mpicc mpicxx=$prefix/bin/mpicxx
compile="-I\"$prefix/include\" -pthread"
link="-L\"$prefix/lib\" -Xlinker -rpath -Xlinker \"$prefix/lib\" -lmpi_abi"

for query in -show --showme -showme -link-info; do
    equal "$("$mpicc" $query)" "cc $compile $link"
done
equal "$("$mpicxx" -show)" "c++ $compile $link"
equal "$("$mpicc" -compile-info)" "cc $compile"
equal "$("$mpicc" --showme:compile)" "$compile"
equal "$("$mpicc" -showme:link)" "-pthread $link"
equal "$("$mpicc" --showme:incdirs)" "\"$prefix/include\""
equal "$("$mpicc" --showme:libdirs)" "\"$prefix/lib\""
equal "$("$mpicc" --showme:libs)" mpi_abi
equal "$("$mpicc" --showme:version)" "Weft $version"
refuses 'no query "colour"' "$mpicc" --showme:colour
refuses usage "$mpicc"
for stop in -c -E -S -M -fsyntax-only; do
    equal "$("$mpicc" -show $stop a.c)" "cc $compile $stop a.c"
done
prints "version" "$mpicc" -v

# A compiler that only lists its arguments, in a folder with a space.
mkdir "my tools"
printf '#!/bin/sh\nprintf "[%%s]" "$@"\n' >"my tools/list"
chmod +x "my tools/list"
# shellcheck disable=SC2016 # none of it may be expanded
awkward=(-c 'a b.c' '-DWORDS="$HOME `id` \"' '' '*')
listed=$(printf '[%s]' "-I$prefix/include" -pthread "${awkward[@]}")
equal "$(WEFT_CC="$PWD/my tools/list" "$mpicc" "${awkward[@]}")" "$listed"
equal "$(WEFT_CC=false "$mpicc" -cc="$PWD/my tools/list" "${awkward[@]}")" "$listed"
equal "$(eval "$(WEFT_CXX="$PWD/my tools/list" "$mpicxx" -show "${awkward[@]}")")" "$listed"
equal "$(WEFT_CC='env gcc' "$mpicc" --showme:command)" "env gcc"
equal "$(WEFT_CC=gcc "$mpicxx" --showme:command)" "c++"
refuses '"no-such-cc" is not there' env WEFT_CC=no-such-cc "$mpicc" a.c

# Compiling and linking apart, through links such as the Debian package's.
ln -s "$mpicxx" wrapper
cp "$checkout/tests/install/project/ranks.cpp" "my ranks.cpp"
./wrapper -c "my ranks.cpp"
./wrapper "my ranks.o" -o "my ranks"
prints "2 ranks on Weft $version" "$prefix/bin/mpiexec" -n 2 "./my ranks"

echo 'int main(void) { return mistake; }' >wrong.c
refuses mistake "$mpicc" wrong.c
