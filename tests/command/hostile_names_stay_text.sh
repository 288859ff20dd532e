# No name of a communicator breaks the JSON or drives the terminal.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene names threads
eventually shows why '.waiting | length == 4'
expect_harmless report.json
expect_json '.waiting[0].communicator == "\"}],\\ %s%n\n\u001b[2J\u0007"' true
expect_json '.waiting[1].communicator == "\u009b31m \u202e \ufffd31m"' true
expect_json '.waiting[2].communicator == "\ufffd\ufffd \ufffd\ufffd\ufffd \ufffd\ufffd\ufffd\ufffd \ufffd\ufffd"' true
expect_json '.waiting[3].communicator' '"größe 行"'

weft why "$job" >why.txt
expect_harmless why.txt
expect_text why.txt '"}],\ %s%n\x0a\x1b[2J\x07' '\xc2\x9b31m \xe2\x80\xae \x9b31m' 'größe 行'
(($(grep 'to send' why.txt | sed 's/rank . to send.*//' | while IFS= read -r line; do wc -L <<<"$line"; done |
    sort -u | wc -l) == 1)) || fail "the columns are not aligned: $(cat why.txt)"

# On a terminal of single bytes, the second half of a UTF-8 character could be a control.
LC_ALL=C weft why "$job" >why.txt
! LC_ALL=C grep -qaP '[\x7f-\xff]' why.txt || fail "bytes beyond ASCII in the C locale"
