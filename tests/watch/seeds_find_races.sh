#!/usr/bin/env bash
# Seeded schedules and `weft explore`, on programs with planted races. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
races=$build/tests/bin/watch.races

# explore SEEDS RACE [ARGUMENT...] leaves what it found in found.json.
explore() {
    local status=0
    weft explore --json --seeds "$1" -n 4 "$races" "${@:2}" >found.json || status=$?
    equal $status "$(jq '.findings | length | if . > 0 then 1 else 0 end' found.json)"
}

verdicts() {
    jq -c '[.findings[].verdict] | unique' found.json
}

output_under_seed() {
    WEFT_SCHEDULE=$1 mpiexec -l -n 4 -ranks-per-process 4 "$races" everything | sort --stable --key=1,1
}

for seed in 0 1 2 3; do
    output_under_seed $seed >first.$seed
    for _ in 1 2; do
        output_under_seed $seed | diff first.$seed -
    done
done
equal "$(cksum first.? | cut -d' ' -f1 | sort -u | wc -l)" 4

for race in wildcard waitany test; do
    explore 4 $race
    equal "$(verdicts)" '["differs"]'
done

explore 4 buffered
equal "$(verdicts)" '["hangs"]'
equal "$(jq '.findings | length < 4' found.json)" true
contains "$(jq -r '.findings[0].errors[]' found.json)" "Cycle: rank"

# The command that it gives repeats the failure, whatever the arguments hold.
explore 8 put --seeds "it's \$(a) b" $'\e\n\xff' ''
equal "$(verdicts)" '["fails"]'
equal "$(jq '.findings | length < 8' found.json)" true
command=$(jq -r '.findings[0].command' found.json)
refuses "MPI_Abort was called with the code 3" bash -c "$command"
eval "set -- ${command#* put }"
equal "$#|$1|$2|$3|$4" "4|--seeds|it's \$(a) b|"$'\e\n\xff|'

echo 7 >input
prints "It passes, and prints the same, under 8 seeds." weft explore --seeds 8 -n 4 "$races" correct <input

refuses "still runs after 1 s" weft explore --seeds 1 --timeout 1 -n 4 "$races" stuck
refuses "cannot be started" weft explore -n 4 ./absent
refuses "needs -n" weft explore "$races"
refuses "a seed from 0 to 2147483647" env WEFT_SCHEDULE=-1 "$races" none
prints "a seed needs a job of one process" env WEFT_SCHEDULE=1 mpiexec -n 4 "$races" wildcard
