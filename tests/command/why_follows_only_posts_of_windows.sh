# MPI_Win_start needs its target to act, and a lock does not.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene window "$1"
eventually shows why '[.waiting[].call] == ["MPI_Win_start", "MPI_Recv", "MPI_Recv", "MPI_Win_lock"] and .cycles != []'
shows why true
expect_json '[.waiting[0, 3] | [.communicator, .operations[0].kind, .tag]]' '[["halo","one-sided",null],["halo","one-sided",null]]'
expect_json .cycles '[[0,1]]'
