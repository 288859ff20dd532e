#!/usr/bin/env bash
# Jobs with launchers of their own, or none, find each other by name. Usage: separate_jobs.sh CASE MPIEXEC PROGRAM
set -euo pipefail
mpiexec=$2 program=$3 service="service $$ $RANDOM"

# serve_three_clients MATES [VARIABLE=VALUE...], where the variables are for the server
serve_three_clients() {
    env "${@:2}" "$mpiexec" --bind-to none -n 2 "$program" serve "$service" >/dev/null &
    local server=$! mates
    mates=$("$program" call "$service")$("$mpiexec" -n 2 "$program" call "$service")$("$program" call "$service")
    wait "$server"
    [[ $mates == "$1" ]] || { echo "the clients shared memory with $mates ranks, not $1" && exit 1; }
}

case $1 in
meet_on_the_node) serve_three_clients 343 ;;
meet_over_the_network) WEFT_TRANSPORT=ucx serve_three_clients 111 ;;
only_the_server_is_checked) serve_three_clients 343 WEFT_CHECK=on ;;
only_the_clients_are_checked) WEFT_CHECK=on serve_three_clients 343 WEFT_CHECK=off ;;
only_the_server_is_profiled)
    folder=$(mktemp -d)
    trap 'rm -r "$folder"' EXIT
    serve_three_clients 343 "WEFT_PROFILE=$folder/profile.json" "WEFT_TRACE=$folder/trace.json"
    grep -q MPI_Comm_accept "$folder/profile.json"
    grep -q MPI_Comm_accept "$folder/trace.json"
    ;;
one_dies)
    "$program" crash "$service" &
    message=$("$program" serve "$service" 2>&1) && exit 1
    [[ $message == *"of a connected job has ended without MPI_Finalize"* || $message == *"hung up"* ]]
    ;;
esac
