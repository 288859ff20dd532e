# More requests and more threads than the records hold are reported as such.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene crowds threads
eventually shows why '[.waiting[].rank] == [0, 1, 1, 1, 1, 2] and .unrecorded != [] and (.cycles | length) == 2'
expect_json '.waiting[0] | [.call, .has_unlisted, ([.operations[].peer] | unique)]' '["MPI_Waitall",true,[1,3]]'
expect_json '[.cycles, [.unrecorded[].rank], [.not_waiting[].rank]]' '[[[0,1],[2]],[1],[3]]'
weft why "$job" >why.txt
expect_text why.txt 'more than is recorded' 'Waits not shown: rank 1' 'Cycle: rank 2 waits for itself.'
