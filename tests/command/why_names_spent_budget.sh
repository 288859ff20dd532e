# A small send that would have returned at once, but for the messages that its receiver has not asked for.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene flood "$1"
eventually shows why '[.waiting[] | select(.rank < 2) | [.call, .over_budget]] == [["MPI_Send", true], ["MPI_Recv", false]]'
weft why "$job" >why.txt
expect_text why.txt 'Budget: a send of rank 0 is held back'
