#!/usr/bin/env bash
# Which host and which processors each rank gets. Most of the machines are described, and not there.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

# hosts OPTION... prints the host of each process. No launcher runs.
hosts() {
    WEFT_LAUNCHER=true "$mpiexec" --show "$@" true | sed -n 's/^# rank.* on \([^,]*\).*/\1/p' | paste -sd ' '
}

cpus() {
    "$mpiexec" --show "$@" true | sed -n 's/^# rank.*, \(processors\? \)\?\([^ ]*\).*/\2/p' | paste -sd ' '
}

export HWLOC_SYNTHETIC='package:2 numa:1 l3:2 core:2 pu:2'
equal "$(hosts -host a:2,b)" "a a b"
equal "$(hosts -n 5 -host a,b)" "a a a b b"
equal "$(hosts -n 5 -hosts a,b)" "a b a b a"
equal "$(hosts -n 4 -host a:3,b:3 --map-by node)" "a b a b"
equal "$(hosts -n 5 -hosts a,b -ppn 2)" "a a b b a"
equal "$(hosts -host 'n[08-10],m[1,3]x' --pernode)" "n08 n09 n10 m1x m3x"
equal "$(hosts -host a,b --map-by ppr:1:package)" "a a b b"
equal "$(hosts -n 3 -host a:2,b:2 true : -n 1)" "a a b b"
equal "$(hosts -n 2 -host localhost,b --nolocal)" "b b"
equal "$(hosts -n 8 -ranks-per-process 2 -host a,b)" "a b a b"
equal "$(hosts -n 8 -ranks-per-process 2 -ppn 4 -host a,b)" "a a b b"

for file in $'\xef\xbb\xbfa slots=2\r\nb slots = 1\r\n' $'# two\n\n  a:2 ifhn=a-ib # first\nb:1' $'a:1\nb:1\na:1\n' \
    $'a 2 all.q@a UNDEFINED\nb 1 all.q@b UNDEFINED\n' $'a\tcpu=2 max_slots=4\rb max-slots=1\r' 'a:2, b:1'; do
    printf %s "$file" >hosts
    equal "$(hosts -hostfile hosts)" "a a b"
done
printf 'a\nb\n' >hosts
equal "$(hosts -n 9 -hostfile hosts)" "a a a a a a a a b"
equal "$(hosts -n 3 -f hosts)" "a b a"
equal "$(hosts -n 3 -hostfile <(printf 'b\na\nb\n') --map-by seq)" "b a b"
equal "$(hosts -machinefile <(echo 'a:2 user=me'))" "me@a me@a"
equal "$(hosts -hostfile <(printf 'a:1\nb:2\n') -host b)" "b b"
printf 'rank 1=a slot=0\r\nrank 0 = b slot=1:0-1 # first\nrank 2=+n1 slot=2\n' >ranks
equal "$(hosts -host a,c -rf ranks)" "b a c"

equal "$(SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[1-3]' SLURM_TASKS_PER_NODE='2(x2),1' hosts)" "n1 n1 n2 n2 n3"
equal "$(PBS_NODEFILE=hosts hosts)" "a b"
equal "$(LSB_HOSTS='a a b' hosts)" "a a b"

bad_file() {
    printf %b "$2" >bad
    refuses "$3" "$mpiexec" --show "$1" bad true
}
bad_file -hostfile '' 'the host file "bad": it names no host'
bad_file -hostfile '# none\n' 'it names no host'
bad_file -hostfile 'a\nb slots=two\n' 'line 2: "two" is no count of slots'
bad_file -hostfile 'a slts=2\n' '"slts" is no key'
bad_file -hostfile '-oProxyCommand\n' 'is not the name of a host'
bad_file -hostfile 'n[1-999999999]' 'more than 1048576 hosts'
bad_file -hostfile '\xff\xfea\0\n\0' 'save it as UTF-8'
bad_file -rankfile 'rank 0=a\nrank 2=a\n' 'does not place rank 1'
bad_file -rankfile 'rank 0=a\nrank 0=b\n' 'places rank 0 twice'
bad_file -rankfile 'rank 0=localhost slot=8\n' 'has 0 to 7'
refuses "its max_slots is 2" "$mpiexec" --show -n 3 -hostfile <(echo localhost slots=1 max_slots=2) true

equal "$(cpus)" "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15"
equal "$(cpus -n 1)" all
equal "$(cpus -n 2)" "0-7 8-15"
equal "$(cpus -n 3)" "all all all"
equal "$(cpus -ppn 4)" "0-3 4-7 8-11 12-15"
equal "$(cpus -n 2 -x OMP_NUM_THREADS=9)" "all all"
equal "$(cpus -n 2 --bind-to none)" "all all"
equal "$(cpus -n 3 --bind-to core)" "0-1 2-3 4-5"
equal "$(cpus -n 3 --bind-to hwthread)" "0 1 2"
equal "$(cpus -n 2 -bind-to core:3)" "0-5 6-11"
equal "$(cpus -n 3 --bind-to socket)" "0-7 8-15 0-7"
equal "$(cpus -n 3 --map-by socket --bind-to core)" "0-1 8-9 2-3"
equal "$(cpus -n 4 --map-by socket --rank-by core --bind-to core)" "0-1 2-3 8-9 10-11"
equal "$(cpus -n 2 --map-by core --bind-to l3cache)" "0-3 0-3"
equal "$(cpus --map-by slot:PE=3)" "0-5 6-11"
equal "$(cpus --map-by ppr:2:package:PE=2)" "0-3 4-7 8-11 12-15"
equal "$(cpus -n 2 --map-by :HWTCPUS:PE=3)" "0-2 3-5"
equal "$(cpus -n 2 -map-by core:2 -bind-to core)" "0-1 4-5"
equal "$(cpus -n 3 -bind-to user:0+2,5-7)" "0,2 5-7 0,2"
equal "$(cpus --cpu-set 1,6)" "2-3 12-13"
equal "$(cpus -n 2 -binding 'pin=on;domain=cache3')" "0-3 4-7"
equal "$(cpus -n 4 -ranks-per-process 2 --bind-to core)" "0-3 4-7"
equal "$(cpus -n 4 -ranks-per-process 3)" "0-11 12-15"
equal "$(cpus -n 6 -ranks-per-process auto)" "0-7 8-15"
printf 'rank 0=localhost slot=1:0-1\nrank 1=localhost slot=0,3\nrank 2=localhost slot=0:*\n' >ranks
equal "$(cpus --map-by rankfile:file=ranks)" "8-11 0-1,6-7 0-7"

# Other launchers' variables count where no option decides the same.
equal "$(HYDRA_HOST_FILE=hosts hosts -n 3)" "a b a"
equal "$(HYDRA_HOST_FILE=hosts hosts -host c)" c
equal "$(I_MPI_HYDRA_HOST_FILE=hosts I_MPI_PERHOST=2 hosts -n 1 true : -n 2)" "a a b"
equal "$(I_MPI_PERHOST=2 hosts -f hosts -ppn 1)" "a b"
equal "$(OMPI_MCA_orte_default_hostfile=hosts OMPI_MCA_rmaps_base_mapping_policy=node hosts -n 3)" "a b a"
equal "$(OMPI_MCA_rmaps_base_mapping_policy=node hosts -n 3 -hostfile hosts --map-by slot)" "a a a"
equal "$(PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe cpus -n 2)" "0-7 8-15"
equal "$(OMPI_MCA_hwloc_base_binding_policy=none cpus -n 2)" "all all"
equal "$(cpus -n 2 --prtemca hwloc_default_binding_policy core)" "0-1 2-3"
equal "$(HYDRA_BINDING=none cpus -n 2 -bind-to core)" "0-1 2-3"
equal "$(I_MPI_PIN=off I_MPI_PIN_DOMAIN=core cpus -n 2)" "all all"
equal "$(I_MPI_PIN_DOMAIN=omp:compact I_MPI_PIN_PROCESSOR_LIST=1,2 cpus -n 2)" "0-7 8-15"
equal "$(I_MPI_PIN_DOMAIN=core cpus -n 2 -genv I_MPI_PIN_DOMAIN=4)" "0-3 4-7"
equal "$(I_MPI_PIN_DOMAIN='[0x5,F0]' cpus -n 2)" "0,2 4-7"
equal "$(cpus -n 4 -genv I_MPI_PIN_PROCESSOR_LIST 9,2-4)" "9 2 3 4"
equal "$(I_MPI_PIN_PROCESSOR_LIST=allcores:map=scatter cpus -n 3)" "0-1 8-9 2-3"
refuses 'I_MPI_PIN_DOMAIN is "sockt"' env I_MPI_PIN_DOMAIN=sockt "$mpiexec" --show true
refuses 'I_MPI_PIN_DOMAIN is "[]"' env I_MPI_PIN_DOMAIN=[] "$mpiexec" --show true
refuses 'I_MPI_PIN_PROCESSOR_LIST is "4-2"' env I_MPI_PIN_PROCESSOR_LIST=4-2 "$mpiexec" --show true

# On this machine, the processes stay within what mpiexec may use.
unset HWLOC_SYNTHETIC
allowed=(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
all=$("${allowed[@]}") last=${all##*[,-]}
equal "$(lines -n 1 "${allowed[@]}")" "$all"
equal "$(lines -n 2 --bind-to none "${allowed[@]}")" "$all|$all"
equal "$(lines -n 1 -bind-to "user:$last" "${allowed[@]}")" "$last"
equal "$("$mpiexec" -n 2 "${allowed[@]}" | sort | xargs)" "$(cpus -n 2 | sed "s/all/$all/g" | xargs -n 1 | sort | xargs)"
equal "$(taskset -c "$last" "$mpiexec" "${allowed[@]}")" "$last"
equal "$(taskset -c "$last" "$mpiexec" -n 2 --bind-to core "${allowed[@]}" | xargs)" "$last $last"
prints "rank 0 is bound to processor $last" taskset -c "$last" "$mpiexec" --report-bindings --bind-to core true

# A quota of one and a half processors, in a control group that only this command sees.
isolate=(unshare --mount)
((EUID == 0)) || isolate+=(--map-root-user)
if "${isolate[@]}" true; then
    equal "$(HWLOC_SYNTHETIC='core:8 pu:1' "${isolate[@]}" bash -c 'mount -t tmpfs quota /sys/fs/cgroup && cd /sys/fs/cgroup &&
        mkdir cpu && echo 150000 100000 | tee cpu.max >cpu/cpu.max && "$0" echo' "$mpiexec" | wc -l)" 2
fi
