# Neither Weft nor UCX has anything to say when processes connect at once, or end before others do. What UCX does have to
# say stays off the standard output. A second argument is the number of rounds.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/../faults/common.sh"

export WEFT_TRANSPORT=ucx WEFT_RDMA=on UCX_TLS=tcp UCX_NET_DEVICES=lo
done='the first process is done'

# is_silent PROCESSES SCENE
is_silent() {
    succeeds "$done" "$mpiexec" --bind-to none -n "$1" "$programs/net.leaver" "$2"
    expect_lines 1 .
}

for ((round = 0; round < ${2:-1}; round++)); do
    is_silent 4 world
    is_silent 4 sessions
    is_silent 6 window
    is_silent 2 children
done

UCX_NET_DEVICES=lo,absent "$mpiexec" --bind-to none -n 2 "$programs/net.leaver" world >output 2>errors
expect_lines 1 .
mv errors output
expect_text "^weft: .*UCX.*absent"

UCX_NET_DEVICES=lo,absent UCX_LOG_FILE=$PWD/log is_silent 2 world
grep -q absent log || fail "UCX's own log file lacks its warning"
