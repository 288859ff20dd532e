# A connection that breaks ends the job, and no operation on it succeeds. The arguments are a setting of setting.h, and
# operations of cutter.c. The jobs run at once, since each waits 2 seconds for its launcher to speak first.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

export FAULT_SETTING=$2 WEFT_TRANSPORT=ucx WEFT_RDMA=on UCX_TLS=tcp UCX_NET_DEVICES=lo

cut_during() {
    local processes=2
    [[ $1 != child ]] || processes=1
    mkdir "$1" && cd "$1"
    is_refused 'link is down|connected job' "$mpiexec" --bind-to none -n $processes "$programs/faults.cutter" "$1"
    expect_lines 0 'cutter\.c'
}

for operation in "${@:3}"; do
    cut_during "$operation" &
    pids+=($!)
done
for pid in "${pids[@]}"; do
    wait "$pid"
done
