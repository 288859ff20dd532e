#!/usr/bin/env bash
# Many thread ranks fit the system's limits, or are refused before the program runs. Usage: THIS BUILD-FOLDER
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
here=$checkout/tests/loader

gcc -shared -fPIC -DCOUNT=count_linked "$here/library.c" -o liblinked.so
libraries=()
for copy in {1..100}; do
    cp liblinked.so "libcopy$copy.so"
    libraries+=("-lcopy$copy")
done
"$build/bin/mpicc" "$here/uses_libraries.c" -L. -Wl,--no-as-needed "${libraries[@]}" "-Wl,-rpath,$PWD" -o program

(ulimit -n 700 && refuses "need about 856 descriptors, and ulimit -Hn is 700" env WEFT_RANKS_PER_PROCESS=300 ./program)

(($(</proc/sys/vm/max_map_count) == 65530)) || skip "vm.max_map_count is not the kernel's default"

# At five mappings for each library, these would take over 70,000.
equal "$(WEFT_RANKS_PER_PROCESS=140 ./program | grep -cx 'counted 101')" 140

output=$(! WEFT_RANKS_PER_PROCESS=900 ./program 2>&1) || fail "900 ranks of 100 libraries were not refused"
contains "$output" "mappings, and sysctl vm.max_map_count is 65530; raise that"
lacks "$output" counted
