#include "oracle.h"

static void try_groups(MPI_Comm comm, int first_size)
{
    int group = rank_in(comm) >= first_size;
    MPI_Comm local, both;
    MPI_Comm_split(comm, group, 0, &local);
    MPI_Intercomm_create(local, 0, comm, group ? 0 : first_size, 0, &both);
    struct oracle oracle;
    oracle_open(&oracle, both, (uint64_t)first_size);
    oracle.group = group;
    oracle_try(&oracle, BARRIER, REDUCE_SCATTER, 20000);
    oracle_close(&oracle);

    int word = 0, result;
    MPI_Comm_set_errhandler(both, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Scan(&word, &result, 1, MPI_INT, MPI_SUM, both), MPI_ERR_COMM, "intercommunicator");
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, both), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Bcast(&word, 1, MPI_INT, 99, both), MPI_ERR_ROOT, "root 99 is not MPI_ROOT");
    MPI_Comm_free(&both);
    MPI_Comm_free(&local);
}

void run_test(MPI_Comm comm)
{
    for (int first_size = 1; first_size <= size_of(comm) / 2; first_size++)
        try_groups(comm, first_size);
}
