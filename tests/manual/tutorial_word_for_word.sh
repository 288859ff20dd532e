#!/usr/bin/env bash
# Follows spec/guide/tutorial.md in a fresh clone: saves its programs, types its commands, and looks for the output it shows.
set -euo pipefail
checkout=$(realpath -- "$(dirname "$0")/../..")
if ! git -C "$checkout" rev-parse --git-dir &>/dev/null; then
    echo "skipped: the sources are no git checkout"
    exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$checkout" "$work/weft"
cd "$work/weft"

# shellcheck disable=SC2016 # the program is awk's
awk -v expected="$work/expected" '
    /^Save this as `/ { split($0, words, "`"); file = words[2] }
    /^```/ {
        if (kind == "c") print "END_OF_PROGRAM"
        kind = substr($0, 4)
        if (kind == "c") print "cat >" file " <<\"END_OF_PROGRAM\""
        next
    }
    kind == "c" || kind == "sh" { print }
    kind == "text" { print >expected }' spec/guide/tutorial.md >"$work/commands"

bash -e "$work/commands" | tee "$work/output"
while IFS= read -r line; do
    if ! grep -qxF -- "$line" "$work/output"; then
        echo "the tutorial shows this line, which its commands did not print: $line" >&2
        exit 1
    fi
done <"$work/expected"
