# Nobody gets a chance to clean up, and yet nothing stays in shared memory.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

use_private_shared_memory

start_victims 3 "$victim" talk
grep -q memfd:weft "/proc/${pids[0]}/maps" || fail "the job has no segment"
kill -STOP "$job" "${pids[@]}"
kill -KILL "$job" "${pids[@]}"
job_ends_within 5

left=$(ls -A /dev/shm && tail -n +2 /proc/sysvipc/shm && find . -name '*weft*')
[[ -z $left ]] || fail "this is left: $left"
