# A collective between two groups, one whose calls differ, and one of many ranks.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene groups mixed
eventually shows why '[.waiting[].call] == ["MPI_Barrier", "MPI_Barrier", "MPI_Barrier", "MPI_Recv"] and .cycles != []'
expect_json '[(.collectives[] | .inside, .missing, .unseen), .cycles]' '[[0,1,2],[3],0,[[0,3]]]'
end_job

start_scene mismatch threads
eventually shows why '[.waiting[].call] == ["MPI_Reduce", "MPI_Bcast", "MPI_Bcast", "MPI_Bcast"]'
weft why "$job" >why.txt
expect_text why.txt 'The calls differ: rank 0 is in MPI_Reduce, but rank 1 is in MPI_Bcast.'
end_job

SCENE=latecomer start_job 3 stuck mixed 14
eventually shows why '[.waiting[] | select(.missing == [7])] | length == 13'
weft why "$job" >why.txt
expect_text why.txt 'ranks 0-6,8-13 are in MPI_Barrier on MPIX_COMM_ENDPOINTS; rank 7 is missing.'
[[ $(grep -F 'see below' why.txt | awk '{print $1, $2}') == $'0-6 0\n8-13 1-2' ]] || fail "the rows: $(cat why.txt)"
