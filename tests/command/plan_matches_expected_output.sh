# Plans for synthetic machines, their pictures, and the plans that are refused.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

expect_output plan_small.txt plan --processes 2 --endpoints 3 --topology 'core:4 pu:1'
expect_output plan_large.txt plan --processes 2 --endpoints 4 --topology 'package:2 core:24 pu:2'
expect_output plan_unequal.txt plan --endpoints '1, 5' --fifos=6 --topology 'pu:1'

pools() {
    weft plan --json "$@" >report.json
    jq -c '[.processes[].pool]' report.json
}

# The pool is the largest of 8, the process's share and its team, unless it is given.
[[ $(pools -p 2 -e 2 -t 'core:4 pu:2') == '[8,8]' ]] || fail "the smallest pool"
[[ $(pools -p 3 -e 2 -t 'core:32 pu:2') == '[21,21,21]' ]] || fail "the share"
[[ $(pools -p 2 -e 12,9 -t 'core:4 pu:2') == '[12,9]' ]] || fail "the team"
[[ $(pools -t 'package:8 core:128 pu:2') == '[2048]' ]] || fail "a large pool"
[[ $(WEFT_FIFOS=' 5 ' pools) == '[5]' ]] || fail "WEFT_FIFOS"
[[ $(WEFT_FIFOS=5 pools --fifos 4 -p 2 -e 2) == '[4,4]' ]] || fail "--fifos"
expect_json '[.processes[] | [.rank, (.endpoints[] | [.rank, .fifos])]]' '[[0,[0,[0,2]],[1,[1,3]]],[1,[2,[0,2]],[3,[1,3]]]]'

lstopo-no-graphics --input 'package:2 core:10 pu:1' 'a machine.xml'
[[ $(pools --topology 'a machine.xml') == '[20]' ]] || fail "an XML topology"

weft plan -p 2 -e 2 -f 4 -t 'a machine.xml' --picture 'a picture.svg' >/dev/null
expect_text 'a picture.svg' '<svg' 'Package L#1' 'Process 1 on CPUs 10-19' 'Rank 3: FIFOs 1,3'

echo '<topology' >broken.xml
expect_refusal 1 '9 endpoints were asked for, but the pool has 8 FIFOs; set WEFT_FIFOS' plan -e 9 -f 8
expect_refusal 1 'WEFT_FIFOS goes no higher than 16384' plan -e 20000
expect_refusal 1 'lstopo could not draw' plan --picture no/such/folder.svg
WEFT_FIFOS=many expect_refusal 1 'WEFT_FIFOS' plan
for number in 0 -1 2x '' 1e3 99999999999999999999; do
    expect_refusal 2 "--processes is \"$number\", but it accepts a number from 1 to 4096" plan --processes "$number"
    expect_refusal 2 "--endpoints is \"$number\"" plan --endpoints "$number"
    expect_refusal 2 'from 1 to 16384' plan --fifos "$number"
done
expect_refusal 2 'has 3 counts, but --processes is 2' plan -p 2 -e 1,2,3
expect_refusal 2 'too many for one node' plan -p 4096 -f 1024
expect_refusal 2 'describes 1000000000000 hardware threads' plan -t 'package:1000000 l3:1 core:1000000 pu:1'
expect_refusal 2 'describes 16777216 hardware threads' plan -t '0x1000 4096'
expect_refusal 2 'neither a file nor a description' plan -t missing.xml
expect_refusal 2 'broken.xml is not' plan -t broken.xml
expect_refusal 2 'is not a file that hwloc can read' plan -t .

! weft plan >/dev/full 2>error.txt || fail "a full disk went unnoticed"
expect_text error.txt 'cannot write the output'
