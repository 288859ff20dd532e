#!/usr/bin/env bash
# Runs a job with a profile and a trace, and has both read. Usage: THIS WEFT-COMMAND JOB...
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

WEFT_PROFILE=$folder/profile.json WEFT_TRACE=$folder/trace.json "${@:2}"

"$1" report "$folder/profile.json" --json | jq -e '.seconds > 0 and (.sites | length > 0)' >/dev/null
[[ $(tail -n 1 "$folder/trace.json") == ']}' ]]
