#!/usr/bin/env bash
# Every link in the manual leads to a file and a heading, the README lists every page, and the page of settings lists every setting.
set -euo pipefail
build=$1
cd "$(dirname "$(realpath -- "$0")")/../.."
status=0

complain() {
    echo "$*" >&2
    status=1
}

# The names by which links reach the headings of a page.
anchors_of() {
    sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

for page in README.md spec/*.md spec/*/*.md; do
    while IFS='#' read -r file anchor; do
        target=$(dirname "$page")/${file:-$(basename "$page")}
        if [[ ! -e $target ]]; then
            complain "$page links to $file, which does not exist"
        elif [[ $anchor ]] && ! grep -qxF -- "$anchor" <(anchors_of "$target"); then
            complain "$page links to $file#$anchor, but there is no such heading"
        fi
    done < <(grep -oP '\]\(\K[^): ]+(?=\))' "$page")
    [[ $page == README.md ]] || grep -qF "($page)" README.md || complain "README.md does not list $page"
done
names=$("$build/bin/weft" settings --json | jq -er '.settings[].name')
for name in $names; do
    grep -qF "\`$name\`" spec/reference/settings.md || complain "spec/reference/settings.md does not list $name"
done
exit $status
