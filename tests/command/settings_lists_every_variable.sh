# The table of settings, and what it says of the environment.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

weft settings | sed -n '/^SETTING/,/^WEFT_PROGRESS/p' | tr -s ' ' | diff -u "$here/expected/settings.txt" - ||
    fail "the table differs from expected/settings.txt"

weft settings --json >report.json
expect_json '[.settings[] | select(.value != .default or .meaning == "" or .accepts == "")]' '[]'
weft settings >table.txt
mapfile -t names < <(grep -ohP '\.name = "\KWEFT_\w+' "$here/../../lib/base/settings.c")
expect_json '.settings | length' "${#names[@]}"
expect_text table.txt "${names[@]}"

WEFT_FIFOS=16 WEFT_TRANSPORT=' UCX' WEFT_FIFO=3 weft settings --json >report.json 2>error.txt
expect_json '[.settings[] | select(.value != .default) | [.name, .value]]' '[["WEFT_FIFOS","16"],["WEFT_TRANSPORT","ucx"]]'
expect_text error.txt 'warning: WEFT_FIFO '
WEFT_TRANSPORT=pigeon expect_refusal 1 'auto or ucx' settings
