#!/usr/bin/env bash
# `weft report` on files that no job of ours has just written. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
stored=$checkout/tests/watch/version_1/chain.json

sed 's/planted.c/<script>\\u001b/' "$stored" >hostile.json
lacks "$(weft report hostile.json --html page.html)" $'\e'
lacks "$(<page.html)" '<script>'
contains "$(<page.html)" 'Who talks to whom'
lacks "$(<page.html)" 'Time along the run'
contains "$(<page.html)" 'Sizes of sends'
prints "4 ranks ran" weft report <(cat "$stored")

head -c 200 "$stored" >cut.json
refuses "damaged" weft report cut.json
refuses "it is empty" weft report /dev/null
refuses "Is a directory" weft report .
sed 's/"version": 1/"version": 2/' "$stored" >newer.json
refuses "has version 2" weft report newer.json
# A trace is refused by its start, so even one that never ends.
refuses "but a trace" weft report <(echo '{"traceEvents": [' && yes '{},')

# The rows add up to the time in MPI, however many there are.
jq -n '{version: 1, ranks: [{rank: 0, seconds: 100, calls: {MPI_Recv: {count: 50, seconds: 50,
        sites: ([range(50) | {key: "a.c:\(.)", value: {count: 1, seconds: 1}}] | from_entries)}}}]}' >flat.json
equal "$(weft report flat.json --json | jq -c '[(.sites | length), .calls]')" '[50,[{"call":"MPI_Recv","count":50,"seconds":50}]]'
contains "$(weft report flat.json | tr -s ' ')" "30.0% 30 (30 others)"

jq '.ranks[0].calls = {MPI_Recv: {seconds: 20}, MPI_Bcast: {seconds: 5}} | .ranks[0].seconds = 75' flat.json >better.json
equal "$(weft report flat.json better.json --json | jq -c '[.seconds, (.calls[] | .call, .seconds)]')" \
    '[[100,75],"MPI_Recv",[50,20],"MPI_Bcast",[0,5]]'
contains "$(weft report flat.json better.json | tr -s ' ')" "MPI_Recv 50.000 20.000 -30.000"

# Each of 100,000 ranks waits for the next. Nobody is to blame in a ring, and in a chain the last is.
ring='{version: 1, ranks: [range(100000) | {rank: ., seconds: 10, calls: {}, peers: {"\((. + 1) % 100000)": {waited: 5}}}]}'
jq -nc "$ring" >ring.json
equal "$(weft report ring.json --json | jq -c .slowest)" '[]'
jq -nc "$ring | .ranks[-1].peers = {}" >chain.json
prints "Rank 99999 kept the others waiting for 50% of the run" weft report chain.json
