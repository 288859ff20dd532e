# Weft takes nothing from /dev/shm, so it may be as small as a container makes it, or full.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

use_private_shared_memory

# The windows alone take more than the 64 MiB.
succeeds 'all data arrived' "$mpiexec" -n 3 "$traffic" large

! head -c 65M /dev/zero >/dev/shm/filler 2>output || fail "/dev/shm has no limit"
succeeds 'all data arrived' "$mpiexec" -n 3 "$traffic"
