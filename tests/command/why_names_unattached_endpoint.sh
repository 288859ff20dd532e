# An endpoint that no thread has attached is named, and one that a thread has left is not.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_job 2 unattached
eventually shows why '[.waiting[].call] == ["MPI_Barrier", "MPI_Barrier"]'
expect_json .never_attached '[{"rank":2,"process":0,"endpoint":2},{"rank":5,"process":1,"endpoint":2}]'
expect_json '.collectives | map([.inside, .missing])' '[[[0,3],[1,2,4,5]]]'
weft why "$job" >why.txt
expect_text why.txt 'Never attached: ranks 2,5' 'Not waiting: ranks 1,4'
