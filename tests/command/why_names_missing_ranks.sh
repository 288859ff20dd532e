# Who is missing from a collective, as opposed to inside it or past it.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

standings='[.collectives[] | [.call, .inside, .missing, .past, .unknown, .unseen]]'

# Three ranks wait for one another inside the barrier, but only the fourth holds them up.
start_scene collectives "$1"
eventually shows why '[.waiting[].call] == ["MPI_Barrier", "MPI_Barrier", "MPI_Barrier", "MPI_Recv"] and .cycles != []'
expect_json "$standings" '[["MPI_Barrier",[0,1,2],[3],[],[],0]]'
expect_json '[.waiting[].missing]' '[[3],[3],[3],null]'
expect_json .cycles '[[0,3]]'
weft why "$job" >why.txt
expect_text why.txt 'Collective: ranks 0-2 are in MPI_Barrier on ' '; rank 3 is missing.'

# Rank 1 has given its part to the gather and waits for the root, which does not wait for it.
touch scene.2
eventually shows why '[.waiting[] | [.rank, .call]] | .[:2] == [[0, "MPI_Gather"], [1, "MPI_Recv"]]'
eventually shows why '.collectives[0].missing == [3]'
expect_json '.collectives | map((.inside + .past | sort), .past[0])' '[[0,1,2],1]'
expect_json .cycles '[]'
weft why "$job" >why.txt
expect_text why.txt 'entered it and gone on' 'Not waiting: rank'

# The halves of a split have the same history, and each misses one of its own.
touch scene.3
eventually shows why '[.waiting[].call] == ["MPI_Allreduce", "MPI_Wait"]'
expect_json "$standings" '[["MPI_Allreduce",[0],[2],[],[],0],["MPI_Wait",[1],[3],[],[],0]]'

# Each of two ranks takes the other for the root.
touch scene.4
eventually shows why '[.waiting[].call] == ["MPI_Bcast", "MPI_Bcast"]'
expect_json "[$standings, .cycles]" '[[["MPI_Bcast",[0,2],[],[],[],0]],[]]'
weft why "$job" >why.txt
expect_text why.txt 'Every rank has entered it'
