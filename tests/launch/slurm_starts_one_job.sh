#!/usr/bin/env bash
# Debian's Slurm, on two private hosts, starts one job through PMIx or PMI-1, and mpiexec works within its allocations.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

slurm=$cache/slurm/usr
[[ -d $slurm ]] || skip "there is no Slurm; run tools/setup slurm"
((EUID == 0)) || skip "Slurm's daemons need root"
need_prterun
move_to_two_hosts

plugins=$(echo "$slurm"/lib/*/slurm-wlm)
export SLURM_CONF=$PWD/slurm.conf LD_LIBRARY_PATH=$plugins PATH=$slurm/bin:$PATH
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=left
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=1
PluginDir=$plugins
PlugStackConfig=/dev/null
StateSaveLocation=$TMPDIR/state
SlurmdSpoolDir=$TMPDIR/spool.%n
SlurmctldPidFile=$TMPDIR/controller.pid
SlurmdPidFile=$TMPDIR/%n.pid
TmpFS=/dev/shm
SlurmdLogFile=$PWD/%n.log
NodeName=left,right CPUs=4
PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE
END
echo CgroupPlugin=cgroup/v1 >cgroup.conf # which, unlike v2, touches nothing until a plugin asks
mkdir "$TMPDIR"/spool.{left,right}
"$slurm/sbin/slurmctld-wlm" -D -i &>controller.log &
for host in left right; do
    ssh $host env SLURM_CONF="${SLURM_CONF@Q}" LD_LIBRARY_PATH="${plugins@Q}" "${slurm@Q}/sbin/slurmd-wlm" -D -N $host \
        -d "${slurm@Q}/sbin/slurmstepd-wlm" &>/dev/null &
done
both_are_idle() {
    [[ $(sinfo --noheader --format '%D %t' 2>&1) == "2 idle" ]]
}
await both_are_idle

for protocol in pmix pmi2; do
    equal "$(joined srun -Q --mpi=$protocol -N 2 -n 3 -m cyclic "$member" introduce)" \
        "0 of 3 sum 3 part 0 node 2|1 of 3 sum 3 part 0 node 1|2 of 3 sum 3 part 0 node 2"
    serves_two_hosts srun -Q --mpi=$protocol -N 2 -n 2
    equal "$(srun -Q --mpi=$protocol -N 1 -n 2 "$member" publish)" published
    refuses "the launcher keeps no names" srun --mpi=$protocol -N 2 -n 2 "$member" publish
done
refuses "srun started 2 processes, and gave them neither" srun --mpi=none -n 2 "$member"
equal "$(joined srun -Q --mpi=none -n 1 "$member" introduce)" "0 of 1 sum 0 part 0 node 1"

equal "$(joined salloc -Q -N 1 -w left -n 2 "$mpiexec" hostname)" "left|left"
equal "$(joined salloc -Q -N 2 -n 2 "$mpiexec" "$member" introduce)" "0 of 2 sum 1 part 0 node 1|1 of 2 sum 1 part 0 node 1"
