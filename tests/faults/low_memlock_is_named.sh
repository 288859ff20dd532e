# In the RDMA guest: a user who may pin little memory is told so.
# shellcheck shell=bash
set -euo pipefail
[[ ${RDMA_GUEST:-} ]] || exit 77
ulimit -l 64
if said=$(WEFT_TRANSPORT=ucx timeout 100 setpriv --bounding-set -ipc_lock "$@" 2>&1); then
    echo "the job ran: $said" && exit 1
fi
grep 'ulimit -l allows only 64 KiB' <<<"$said" || { echo "$said" && exit 1; }
