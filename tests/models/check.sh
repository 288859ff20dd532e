#!/usr/bin/env bash
# check.sh holds|breaks MODEL [MACRO...]
# Has spin search every state of the model. It must find no fault in the one that holds, and one in a broken variant.
set -euo pipefail

verdict=$1 model=$(dirname "$(realpath -- "$0")")/$2.pml
macros=("${@:3}")
if ! command -v spin >/dev/null; then
    echo "skipped, because spin is missing; tools/setup tests installs it"
    exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

spin "${macros[@]/#/-D}" -a "$model"
cc -w -O1 -DSAFETY -DMEMLIM=2048 -o pan pan.c
./pan -n -m1000000 -w22 | tee report

if [[ $verdict == holds ]]; then
    grep -q 'errors: 0' report && ! grep -qE 'Search not completed|depth too small' report
else
    grep -qE '^pan:1: (assertion violated|invalid end state)' report && ! grep -q 'invalid array index' report
fi
