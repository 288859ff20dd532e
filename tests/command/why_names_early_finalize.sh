# A process in MPI_Finalize keeps its ranks in the report while others still wait for them.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_job 2 early_finalize
eventually shows why '[.waiting[].call] == ["MPI_Recv", "MPI_Finalize"] and .cycles != []'
expect_json '[.waiting[] | [.rank, .process, .peer]]' '[[0,0,2],[2,1,0]]'
expect_json .cycles '[[0,2]]'
weft why "$job" >why.txt
expect_text why.txt 'Finalizing: rank 3'
