#!/usr/bin/env bash
# A circle of waits for a window's locks ends the job with its cause, and a long chain of them does not.
set -euo pipefail
mpiexec=$1 program=$2

run() {
    WEFT_TRANSPORT=$1 WEFT_RDMA=off timeout 60 "$mpiexec" --bind-to none -n 3 "$program" "$2" 2>&1
}

ends_with_cause() {
    local output
    if output=$(run "$@") || [[ $output != *"MPI_Win_lock: deadlock: rank "* ]]; then
        echo "$*: no deadlock was reported: $output"
        exit 1
    fi
}

ends_with_cause auto ring
ends_with_cause ucx ring
ends_with_cause ucx lock_all
run ucx slow
