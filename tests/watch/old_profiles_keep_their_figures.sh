#!/usr/bin/env bash
# version_1/ holds profiles that release daf05e9 wrote, and its own reports of them. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# It listed only the eight costliest sites, and gave no advice on more ranks.
figures='{ranks, seconds, seconds_in_mpi, seconds_waiting, slowest, findings: .findings | map(select(.kind != "more_ranks")), sites: .sites[:8]}'
for name in chain hot; do
    stored=$checkout/tests/watch/version_1/$name
    equal "$(weft report "$stored.json" --json | jq -S "$figures")" "$(jq -S "$figures" "$stored.report.json")"
    prints "kept the others waiting" weft report "$stored.json" --html page.html
done
