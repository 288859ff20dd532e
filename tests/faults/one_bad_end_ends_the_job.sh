# However one process ends, the job is over within 5 seconds and its status is not 0. Further arguments go to mpiexec.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

options=("${@:2}")

# meet_end STATUS ARGUMENT-OF-VICTIM... The status is a pattern.
meet_end() {
    start_victims 3 "${options[@]}" "$victim" "${@:2}"
    touch go
    job_ends_within 5
    # shellcheck disable=SC2053
    [[ $status == $1 ]] || fail "the status is $status, not $1"
}

meet_end 137 kill
meet_end 139 crash
meet_end '[1-9]*' exit 0
meet_end 3 exit 3

meet_end 6 error
expect_text '^weft: process 2: MPI_Send: .*MPI_ERR_RANK'

meet_end 42 abort 42
expect_text '^weft: process 2: MPI_Abort was called with the code 42$'
meet_end 1 abort 256

# From outside, in the middle of large transfers.
start_victims 3 "${options[@]}" "$victim" talk
kill -KILL "${pids[1]}"
job_ends_within 5
((status != 0)) || fail "the status is 0"
