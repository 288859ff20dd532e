#!/bin/bash
# Usage: fatal_errors_print_one_line.sh PROGRAM MPIEXEC
# A fatal error prints one line that says what, where and on which rank, and ends the job with its class as the status.
set -u
program=$1 mpiexec=$2 failures=0

# expect STATUS PATTERN COMMAND...
expect() {
    local status=$1 pattern=$2 output actual
    shift 2
    output=$(timeout 60 "$@" 2>&1)
    actual=$?
    # shellcheck disable=SC2053 # the pattern is a glob
    if [[ $actual != "$status" || $(grep -c '^weft: ' <<<"$output") != 1 || $(grep '^weft: ' <<<"$output") != $pattern ]]; then
        printf 'FAILED: %s\n  wanted status %s and: %s\n  got status %s and: %s\n' "$*" "$status" "$pattern" "$actual" "$output"
        failures=$((failures + 1))
    fi
}

invalid='the keyval is MPI_KEYVAL_INVALID'
expect 36 "weft: process 1: MPI_Comm_delete_attr: $invalid (MPI_ERR_KEYVAL on MPI_COMM_WORLD, rank 1)" \
    "$mpiexec" -n 3 "$program" one_of_many
expect 36 "weft: MPI_Comm_set_attr: $invalid (MPI_ERR_KEYVAL on MPIX_COMM_ENDPOINTS, rank 2)" "$program" thread
expect 35 '*: MPI_Comm_call_errhandler: input or output failed (MPI_ERR_IO on halo[?]100%s, rank 0)' "$program" named
expect 1 '*: MPI_Comm_call_errhandler: the solver diverged (error class 16384 on an unnamed communicator, rank 0)' \
    "$program" own_class
expect 13 '*: MPI_Info_create: the argument info is NULL (MPI_ERR_ARG on MPI_COMM_SELF, rank 0)' "$program" no_object
expect 13 '*: MPI_Info_create: the argument info is NULL (MPI_ERR_ARG on MPI_COMM_SELF, rank 0)' "$program" no_handler
expect 42 '*: MPI_File_delete: cannot delete "results": No such file* (MPI_ERR_NO_SUCH_FILE on a file)' "$program" file
expect 13 '*: MPI_Session_get_info: the argument info_used is NULL (MPI_ERR_ARG on a session)' "$program" session
expect 16 'weft: MPI_Barrier: *before MPI_Init* (MPI_ERR_OTHER; *always fatal)' "$program" before_init
expect 16 '*: MPI_Barrier: *MPI_Finalize* (MPI_ERR_OTHER; *always fatal)' "$program" after_finalize
exit $((failures > 0))
