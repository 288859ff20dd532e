# A system call that is refused, in every process or in one, changes no result and loses no wake-up.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

export WEFT_SAFETY_NET_MS=86400000
"$deny" membarrier true || exit

all=process_vm_readv,process_vm_writev,membarrier
succeeds 'all data arrived' "$mpiexec" -n 3 "$deny" $all "$traffic"
for calls in process_vm_readv process_vm_writev membarrier; do
    succeeds 'all data arrived' "$mpiexec" -n 2 "$traffic" : -n 1 "$deny" $calls "$traffic"
done

stress=("$programs/stress.stress" 7 1 2)
succeeds 'round 1 done' "$mpiexec" -n 2 "$deny" $all "${stress[@]}"
succeeds 'round 1 done' "$mpiexec" -n 1 "$deny" $all "${stress[@]}" : -n 1 "${stress[@]}"
