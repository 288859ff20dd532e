# With no setting, AddressSanitizer finds a receive that overruns, and Valgrind knows received data to be initialised.
# shellcheck shell=bash source-path=SCRIPTDIR
sources=$(dirname "$(realpath -- "$0")")
source "$sources/common.sh"

"$1/bin/mpicc" -g -D_GNU_SOURCE -fsanitize=address -I"$sources/../harness" "$sources/edges.c" "$sources/../harness/harness.c" -o checked
for bytes in 16 4000 100000 4000000; do
    run env ASAN_OPTIONS=detect_leaks=0 "$mpiexec" -n 2 ./checked overrun $bytes
    expect_text 'WRITE of size'
done
succeeds survived "$mpiexec" -n 2 valgrind --quiet "$edges" plain 2000000
expect_lines 0 'pattern_holds'
