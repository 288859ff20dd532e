# A running job is dealt as planned, and the traffic of an endpoint uses only its own FIFOs.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

export WEFT_TRANSPORT=$1
dealing='[.processes[] | {rank, pool, endpoints: [.endpoints[] | {rank, fifos}]}]'

start_job 2 traffic 3 1 $((1024 * 1024))
shows fifos '[.processes[].phase] == ["one", "one"]' || fail "phase one: $(cat report.json)"
pool=$(jq '.processes[0].pool' report.json)
expect_json "$dealing" "$(weft plan -p 2 --json | jq -c "$dealing")"

touch create
eventually shows fifos '[.processes[].endpoints[].attached_threads] == [0, 1, 0, 0, 1, 0]'
expect_json '[.processes[].phase]' '["two","two"]'
expect_json "$dealing" "$(weft plan -p 2 -e 3 --json | jq -c "$dealing")"
shows fifos true # that report may have read endpoint 0 before the last packet of Create
cp report.json before.json

touch send
eventually test -e sent.0 -a -e sent.1
shows fifos true
jq -s '[range(2) as $process | range('"$pool"') as $fifo | [.[].processes[$process].traffic[$fifo]] |
        {endpoint: .[1].endpoint, sent: (.[1].sent.bytes - .[0].sent.bytes),
         received: (.[1].received.bytes - .[0].received.bytes)}]' before.json report.json >moved.json
expect_json 'map(select(.endpoint != 1) | .sent + .received) | unique' '[0]' moved.json
expect_json '[(map(.sent) | add), (map(.received) | add)] | map(. / 1048576 | floor)' '[2,2]' moved.json

[[ $1 == ucx ]] && network='[{"transport":"tcp","device":"lo"}]' || network='[]'
expect_json '.processes[0].traffic | [.[1].network, .[2].network]' "[$network,[]]"

weft fifos "$job" --picture node.svg >table.txt
[[ $1 != ucx ]] || expect_text table.txt 'FIFOs 0 to 1 reach the network by tcp/lo'
expect_text node.svg 'Process 1' 'Rank 4: FIFOs 1,4,'
grep -qE '^ +1 +4 +1 +1 +inbox +1\.0 MiB +[0-9]+ +1\.0 MiB +[0-9]+$' table.txt || fail "the table: $(cat table.txt)"

touch chatter
has_rate() {
    weft fifos "$job" --count 2 --interval 0.1 --json >report.json
    (($(wc -l <report.json) == 2)) || fail "not one line for each refresh"
    jq -es 'any(.processes[0].traffic[1].sent.bytes_per_second > 0)' report.json >/dev/null
}
eventually has_rate
expect_json '.processes[0].traffic[2].sent.bytes_per_second' $'0\n0'
weft fifos "$job" --watch --count 1 --interval 0.05 >table.txt
expect_text table.txt 'PACKETS/S' 'B/s'
expect_harmless table.txt
