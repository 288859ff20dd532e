#!/usr/bin/env bash
# MPICH's launcher starts one job, through PMI-1, on one host or two. So does Intel's, where `tools/setup peers` has put it.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

hydra=$cache/mpich/bin/mpiexec.hydra
[[ -x $hydra ]] || skip "there is no Hydra; run tools/setup mpich"
move_to_two_hosts

for way in '' -pmi-port; do
    equal "$(joined "$hydra" $way -n 1 "$member" introduce : -n 2 "$member" introduce)" \
        "0 of 3 sum 3 part 0 node 3|1 of 3 sum 3 part 1 node 3|2 of 3 sum 3 part 1 node 3"
done
equal "$(joined "$hydra" -n 3 -hosts left,right "$member" introduce)" \
    "0 of 3 sum 3 part 0 node 2|1 of 3 sum 3 part 0 node 1|2 of 3 sum 3 part 0 node 2"
equal "$(joined "$hydra" -n 1 -usize 17 "$member" universe)" 17
equal "$(status_of "$hydra" -n 2 "$member" abort 7)" 7
serves_two_hosts "$hydra" -n 2 -hosts left,right

intel=$cache/intel/bin/mpiexec.hydra
[[ ! -x $intel ]] || serves_two_hosts "$intel" -n 2 -ppn 1 -hosts left,right
