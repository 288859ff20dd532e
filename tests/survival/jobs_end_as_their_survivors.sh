#!/usr/bin/env bash
# What mpiexec and `weft why` make of deaths. Usage: THIS BUILD-FOLDER
# shellcheck source=../install/common.sh
source "$(dirname "$0")/../install/common.sh"
PATH=$build/bin:$PATH
program=$build/tests/bin/survival.calls_report_deaths

for option in -survive '--with-ft ulfm' -disable-auto-cleanup; do
    read -ra option <<<"$option"
    prints "3 of 4 ranks have finished" mpiexec "${option[@]}" -n 4 "$build/bin/surviving_heat"
done
WEFT_PROFILE=run.json WEFT_CHECK=on prints "3 of 4 ranks" mpiexec -survive -n 4 "$build/bin/surviving_heat"
prints "has not reached MPI_Finalize" weft report run.json
refuses "is false" mpiexec -n 4 "$program"

mpiexec -survive -n 4 "$program" wait &
trap 'kill $!' EXIT
for _ in {1..100}; do
    [[ $(weft why $! 2>&1) != *"Dead: process 2."* ]] || break
    sleep 0.1
done
prints "Dead: process 2." weft why $!
equal "$(weft why $! --json | jq -c .dead_processes)" "[2]"
