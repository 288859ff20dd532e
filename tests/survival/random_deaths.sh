#!/usr/bin/env bash
# random_deaths.sh BUILD-FOLDER FIRST-SEED LAST-SEED RANKS-PER-PROCESS [MPIEXEC-OPTION...] runs five processes for each seed.
set -euo pipefail
build=$1 first=$2 last=$3 each=$4
options=(-survive -timeout 60 -n $((5 * each)) "${@:5}")
((each == 1)) || options+=(-ranks-per-process "$each")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for ((seed = first; seed <= last; seed++)); do
    status=0
    "$build/bin/mpiexec" "${options[@]}" "$build/tests/bin/survival.random_deaths" $seed "$each" "$scratch/file" &>"$scratch/output" || status=$?
    # A survivor that fails a check would count as one more death.
    if ((status != 0)) || ! grep -q "the living have finished" "$scratch/output" || grep -qE "FAILED|Sanitizer|runtime error" "$scratch/output"; then
        cat "$scratch/output"
        echo "FAILED: the seed $seed, with the status $status"
        exit 1
    fi
done
