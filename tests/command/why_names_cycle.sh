# A cycle of receives and a send, with a near miss, in a hung job and in a stopped one.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

check_report() {
    expect_json '[.waiting[] | [.rank, .call, .peer, .tag]]' \
        '[[0,"MPI_Recv",1,7],[1,"MPI_Recv",2,7],[2,"MPI_Ssend",0,9],[3,"MPI_Recv",null,null]]'
    expect_json '[.waiting[] | [.process, .endpoint]]' "$places"
    expect_json '[.waiting[].communicator] | unique' "[\"$communicator\"]"
    expect_json '[.waiting[].seconds | . > 0 and . < 120] | unique' '[true]'
    expect_json '[.waiting[].near_miss | values | [.differs, .peer, .tag]]' '[["tag",2,8]]'
    expect_json '[.cycles, .collectives, .never_attached, .not_waiting]' '[[[0,1,2]],[],[],[]]'
    weft why "$job" >why.txt
    expect_text why.txt 'rank 1 to send tag 7' 'rank 0 to receive tag 9' 'any rank to send any tag' \
        'Cycle: rank 0 waits for rank 1, which waits for rank 2, which waits for rank 0.' \
        'Near miss: rank 1 waits for tag 7 from rank 2; a message with tag 8 from that peer is queued.'
}

communicator=MPIX_COMM_ENDPOINTS
case $1 in
processes) places='[[0,0],[1,0],[2,0],[3,0]]' communicator=MPI_COMM_WORLD ;;
threads) places='[[0,0],[0,1],[0,2],[0,3]]' ;;
*) places='[[0,0],[0,1],[0,2],[1,0]]' ;;
esac

start_scene cycle "$1"
eventually shows why '(.waiting | length) == 4 and .cycles != [] and .waiting[1].near_miss'
check_report
expect_json .stopped_processes '[]'

kill -STOP "${pids[@]}"
eventually shows why "(.stopped_processes | length) == ${#pids[@]}"
check_report
expect_text why.txt 'Stopped: ranks 0-3'
