# Segments that are half-written, of another version, cut short or full of noise.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

forge() {
    end_job
    "$PROGRAMS/command.forge" "$@" &
    launcher=$!
    eventually has_pids 1
    job=$launcher
}

while read -r damage message; do
    forge "$damage"
    expect_refusal 1 "$message" why "$job"
    expect_refusal 1 "cannot read pid $job" fifos "$job" --json
    weft jobs --json >report.json 2>error.txt
    expect_json "[.jobs[].pids[] | select(. == $job)]" '[]'
    expect_text error.txt "pid $job is left out"
done <<'END'
empty too short to hold a header
unfinished half-written
foreign does not begin like one of Weft's
version has layout version 999
fifos the number of FIFOs is 1000000, outside 1..16384
rank the process's rank is -5
endpoints the number of endpoints is 9, outside 0..8
owner a FIFO's owner is 8, outside 0..7
truncated cut short: it ends at FIFO 3 of 8
END

forge records
shows why true
expect_json '[.waiting, [.unrecorded[].endpoint]]' '[[],[0,1]]'

for seed in 1 2 3; do
    forge noise "$seed"
    for command in why fifos; do
        shows "$command" '(.waiting // .processes) | length > 0' || fail "an empty report"
        expect_harmless report.json
        weft "$command" "$job" >report.txt
        expect_harmless report.txt
    done
    weft jobs >report.txt
    expect_harmless report.txt
done
weft fifos "$job" --picture noise.svg >/dev/null
expect_text noise.svg 'Process 0'
