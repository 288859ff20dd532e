#!/usr/bin/env bash
# No symbol of glibc is left unsorted, and the loader does what glibc_exports.txt says of each. Usage: THIS BUILD-FOLDER
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
export LC_ALL=C

# sorted_as PATTERN prints the symbols of the classes whose names match.
sorted_as() {
    awk -v wanted="^\\\\[($1)\\\\]$" '/^\[/ { is_wanted = $0 ~ wanted; next }
        is_wanted && !/^#/ { for (i = 1; i <= NF; i++) print $i }' "$checkout/tests/loader/glibc_exports.txt" | sort
}

exports_of() {
    nm -D --defined-only --with-symbol-versions "$@" | awk 'NF == 3 && $2 != "A" && !/GLIBC_PRIVATE/ { sub(/@.*/, "", $3); print $3 }' | sort -u
}

imports_of() {
    nm -D --undefined-only "$@" | awk 'NF == 2 { sub(/@.*/, "", $2); print $2 }' | sort -u
}

# libraries PATTERN prints the paths of those that Weft loads.
libraries() {
    ldd "$build/lib/libmpi_abi.so.1" | grep -oE "/[^ ]*/($1)[^/ ]*"
}

mapfile -t glibc < <(libraries 'libc\.so|libm\.so|ld-linux')
equal "${#glibc[@]}" 3
(($(exports_of "${glibc[@]}" | wc -l) > 3000)) || fail "cannot read the symbols of ${glibc[*]}"
equal "unsorted: $(comm -23 <(exports_of "${glibc[@]}") <(sorted_as '.*') | xargs)" "unsorted: "
equal "sorted twice: $(sorted_as '.*' | uniq -d | xargs)" "sorted twice: "
equal "unguarded: $(comm -23 <(sorted_as 'stops|may stop') <(exports_of "$build/lib/weft/libweft-rank.so") | xargs)" "unguarded: "

for call in $(sorted_as 'stops|may stop'); do
    output=$(! WEFT_RANKS_PER_PROCESS=2 "$build/tests/bin/loader.acts_on_all_ranks" "$call" 2>&1) || fail "$call did not stop the job"
    [[ $output =~ weft:\ rank\ 1:\ ${call%64}\ .*or\ run\ the\ program\ as\ processes ]] || fail "$call stopped with: $output"
done
prints "went on" env WEFT_RANKS_PER_PROCESS=2 "$build/tests/bin/loader.acts_on_all_ranks" nothing

# On a rank's thread, the place of the host's own thread-local variables is the program's. Only fail() uses
# `latest`, and the host never calls that.
equal "$(readelf -sW "$build/lib/weft/weft-host" | awk '$4 == "TLS" && $7 != "UND" && $8 !~ /^(\$|_TLS_|\.)/ { print $8 }' | sort | xargs)" \
    "latest room_for_program"

# Weft and UCX use their descriptors on the ranks' threads. UCX has dup2 only for a debugger that it starts in a child.
mapfile -t users < <(libraries 'libuc[pts]\.so')
used=$(comm -12 <(sorted_as descriptors) <(imports_of "$build/lib/libmpi_abi.so.1" "${users[@]}") | grep -vx dup2)
contains "$used" epoll_wait
equal "not replaced: $(comm -23 <(echo "$used") <(exports_of "$build/lib/weft/weft-host") | xargs)" "not replaced: "
