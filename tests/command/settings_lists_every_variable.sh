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

# Whatever `weft ways` and `weft algorithms` list can be forced, and nothing else.
ways=$(weft ways --json | jq -r '[.ways[].name] | join(",")')
[[ $ways == eager,*,packets ]] || fail "the ways are $ways"
WEFT_WAYS=$ways weft settings >/dev/null
WEFT_WAYS=pigeon expect_refusal 1 'WEFT_WAYS has "pigeon"' settings
weft algorithms --json | jq -r '.algorithms | to_entries[] | "\(.key)=\(.value[])"' >algorithms.txt
expect_text algorithms.txt allreduce=ring barrier=dissemination
while read -r forced; do
    WEFT_ALGORITHMS=$forced weft settings >/dev/null
done <algorithms.txt
weft ways >table.txt
expect_text table.txt 'kernel '
weft algorithms >table.txt
expect_text table.txt 'hierarchical, dissemination'
