#!/usr/bin/env bash
# Jobs with launchers of their own, or none, find each other by name. Usage: separate_jobs.sh CASE MPIEXEC PROGRAM
set -euo pipefail
mpiexec=$2 program=$3 service="service $$ $RANDOM"

serve_three_clients() {
    "$mpiexec" --bind-to none -n 2 "$program" serve "$service" >/dev/null &
    local server=$! mates
    mates=$("$program" call "$service")$("$mpiexec" -n 2 "$program" call "$service")$("$program" call "$service")
    wait "$server"
    [[ $mates == "$1" ]] || { echo "the clients shared memory with $mates ranks, not $1" && exit 1; }
}

case $1 in
meet_on_the_node) serve_three_clients 343 ;;
meet_over_the_network) WEFT_TRANSPORT=ucx serve_three_clients 111 ;;
one_dies)
    "$program" crash "$service" &
    message=$("$program" serve "$service" 2>&1) && exit 1
    [[ $message == *"of a connected job has ended without MPI_Finalize"* || $message == *"hung up"* ]]
    ;;
esac
