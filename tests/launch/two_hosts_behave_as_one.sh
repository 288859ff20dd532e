#!/usr/bin/env bash
# Through prterun, a job on two hosts is placed, bound, fed, labelled and ended as on one.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

need_prterun
move_to_two_hosts

equal "$(lines -n 3 -l -hosts right,left hostname)" "[0] right|[1] left|[2] right"
equal "$(lines -n 1 -host right "$member" introduce : -n 2 -host left "$member" introduce)" \
    "0 of 3 sum 3 part 0 node 1|1 of 3 sum 3 part 1 node 2|2 of 3 sum 3 part 1 node 2"
printf 'left\nright\n' >hosts
allowed=(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
equal "$("$mpiexec" -hostfile hosts "${allowed[@]}" | sort | xargs)" "$("$mpiexec" "${allowed[@]}" | sed p | sort | xargs)"
equal "$(lines -n 1 -host right printf '[%s]' '' 'a  b' '\:' '"$x' $'\xff')" $'[][a  b][\\:]["$x][\xff]'

# A daemon that has its pool of 16 threads now and then loses a process as brief as those.
daemon_threads=$(lines -n 1 -host right sh -c 'ls /proc/$(sed -n "s/^PPid:.//p" /proc/$PPID/status)/task | wc -l')
((daemon_threads > 0 && daemon_threads < 16)) || fail "the launcher's daemon has $daemon_threads threads"

report=(sh -c 'echo "$WEFT_LOCAL_RANK $WEFT_FIFOS $UCX_TLS [$PRIVATE] [$LD_LIBRARY_PATH]"')
equal "$(WEFT_FIFOS=3 UCX_TLS='tcp, self' PRIVATE=yes LD_LIBRARY_PATH='' \
    lines -n 1 -host right "${report[@]}" : -n 1 -host right -envall "${report[@]}")" "0 3 tcp, self [] []|1 3 tcp, self [yes] []"
equal "$(PRIVATE=yes lines -n 1 -hosts right printenv PRIVATE)" yes

head -c 1000000 /dev/urandom >data
equal "$(lines -host right,left -n 1 sh -c 'sleep 1; cksum' <data)" "$(cksum <data)"
refuses "to one rank only" "$mpiexec" -host right,left -stdin all cksum
equal "$("$mpiexec" -host right -n 1 sh -c 'cat data; cat data >&2' 2>errors | cksum) $(cksum <errors)" "$(cksum <data) $(cksum <data)"

equal "$(status_of "$mpiexec" -host left,right "$member" abort 7)" 7
equal "$(status_of "$mpiexec" -host left,right "$member" abort 0)" 0
equal "$(status_of "$mpiexec" -host left,right --timeout 1 sleep 100)" 110
equal "$(status_of "$mpiexec" -host left -n 1 "$member" : -host right -n 1 true)" 1
contains "$(<output)" "rank 1 on right has ended without starting MPI"
equal "$(SPAWN_HOST=right status_of "$mpiexec" -n 1 "$member" spawn sh -c 'hostname; exec "$0"' "$member")" 0
equal "$(sort output | xargs)" "right right spawn: started"

start() {
    rm -f ready
    "$mpiexec" -host left,right bash -c "$1" >output 2>&1 &
    job=$!
    await has_lines 2 ready
}

finish() {
    status=0
    wait "$job" 2>/dev/null || status=$?
}

start 'trap "sleep $WEFT_RANK; echo caught; exit 3" INT; echo >>ready; while :; do sleep 0.05; done'
kill -INT "$job"
finish
equal "$status $(grep -c caught output)" "3 2"

start 'sleep 100 & echo $$ $! >>ready; wait'
kill -KILL "$job"
# shellcheck disable=SC2046 # they are several pids
await are_gone $(<ready)

# The other host's daemon dies.
start 'echo "$HOSTNAME $$ $(sed -n "s/^PPid:.//p" /proc/$PPID/status)" >>ready; exec sleep 100'
read -r _ rank daemon < <(grep ^right ready)
kill -KILL "$daemon"
finish
((status != 0)) || fail "the status is 0"
await are_gone "$rank"
