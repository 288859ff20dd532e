# A Waitany of two peers is no edge of a cycle, and a Waitall has an edge to each.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene choices "$1"
eventually shows why '[.waiting[].call] == ["MPI_Waitany", "MPI_Recv", "MPI_Waitall", "MPI_Probe"] and
    .cycles != [] and .waiting[1].near_miss and .waiting[3].near_miss'
expect_json .cycles '[[2,3]]'
expect_json '[.waiting[] | [.any_will_do, .peer, [.operations[].peer]]]' \
    '[[true,null,[1,2]],[false,0,[0]],[false,null,[0,3]],[false,2,[2]]]'
expect_json '.waiting[2].operations[1] | [.communicator, .peer_in_communicator]' '["backwards",0]'
expect_json '[.waiting[].near_miss | values | [.differs, .peer, .tag]]' '[["communicator",0,2],["source",1,4]]'
weft why "$job" >why.txt
expect_text why.txt 'or rank 2 to send tag 1' 'and rank 3 (0 in the communicator) to send tag 3' \
    'from that peer is queued on another communicator.' 'a message with tag 4 from rank 1 is queued.'
