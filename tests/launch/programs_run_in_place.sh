#!/usr/bin/env bash
# `weft run` becomes its program, and refuses what only a launcher could do.
# shellcheck source=common.sh disable=SC2016 # the program expands the variables
source "${0%/*}/common.sh"

equal "$(joined "$weft" run --ranks-per-process=2 "$member" introduce)" "0 of 2 sum 1 part 0 node 2|1 of 2 sum 1 part 0 node 2"
equal "$("$weft" run -- printf '[%s]' : '' --help 'a b')" "[:][][--help][a b]"
equal "$("$weft" run --env 'COLOUR=dark red' --wdir / sh -c 'echo "$COLOUR"; pwd' | xargs)" "dark red /"
equal "$(sh -c 'echo $$; exec "$0" run sh -c "echo \$\$"' "$weft" | uniq | wc -l)" 1
equal "$(status_of "$weft" run sh -c 'exit 42')" 42
equal "$(status_of "$weft" run no-such-program)" 127
refuses "give -n to the launcher" "$weft" run -n 2 true
refuses "give --bind-to to the launcher" "$weft" run --bind-to core true
refuses "no program to run; see weft run --help" "$weft" run
