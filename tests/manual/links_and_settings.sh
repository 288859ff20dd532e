#!/usr/bin/env bash
# Every link in the manual leads to a file, the README lists every page, and the page of settings lists every setting.
set -euo pipefail
build=$1
cd "$(dirname "$(realpath -- "$0")")/../.."
status=0

complain() {
    echo "$*" >&2
    status=1
}

for page in README.md spec/*.md spec/*/*.md; do
    while read -r target; do
        [[ -e $(dirname "$page")/$target ]] || complain "$page links to $target, which does not exist"
    done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page")
    [[ $page == README.md ]] || grep -qF "($page)" README.md || complain "README.md does not list $page"
done
names=$("$build/bin/weft" settings --json | jq -er '.settings[].name')
for name in $names; do
    grep -qF "\`$name\`" spec/reference/settings.md || complain "spec/reference/settings.md does not list $name"
done
exit $status
