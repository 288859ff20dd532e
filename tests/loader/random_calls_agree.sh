#!/usr/bin/env bash
# Seeded sequences of calls produce the same as thread ranks as they do as processes.
# Usage: THIS BUILD-FOLDER [FIRST-SEED [LAST-SEED]]
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"

# run SEED RANKS-PER-PROCESS
run() {
    mkdir "$1.$2"
    (cd "$1.$2" && "$build/bin/mpiexec" --bind-to none -n 4 -ranks-per-process "$2" \
        "$build/tests/bin/loader.random_calls" "$1" 400 "$build/tests/bin/libloader.opened.so" </dev/null) ||
        fail "seed $1 ended with status $? on $2 ranks in a process: $(tail -n 3 "$1.$2"/*/stderr)"
    local names=("$1.$2"/pid.*)
    equal "${#names[@]}" 4
    rm "${names[@]}"
    (cd "$1.$2" && find . -printf '%p %m\n' | sort >../modes && mv ../modes .)
}

for ((seed = ${2:-1}; seed <= ${3:-${2:-4}}; seed++)); do
    threads=$((seed % 2 ? 4 : 3))
    run $seed 1
    run $seed $threads
    (($(wc -l <"$seed.1/3/transcript") > 300)) || fail "seed $seed noted too little"
    diff -r $seed.1 $seed.$threads || fail "seed $seed differs; see $PWD"
    rm -r $seed.1 $seed.$threads
done
