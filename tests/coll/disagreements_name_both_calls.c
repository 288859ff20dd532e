/* Ranks that call different collectives, or give different operations or roots, get an error that names both sides. */
#include "harness.h"

enum mistake { OTHER_CALL, OTHER_OPERATION, OTHER_ROOT };

static void make_mistake(MPI_Comm parent, enum mistake mistake)
{
    MPI_Comm comm;
    MPI_Comm_dup(parent, &comm);
    return_errors(comm);
    int rank = rank_in(comm), mine = 1, result = 0;
    if (mistake == OTHER_CALL && rank == 0)
        CHECK_ERROR(MPI_Allreduce(&mine, &result, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_NOT_SAME, "called barrier");
    else if (mistake == OTHER_CALL)
        CHECK_ERROR(MPI_Barrier(comm), MPI_ERR_NOT_SAME, "called allreduce with MPI_SUM");
    else if (mistake == OTHER_OPERATION)
        CHECK_ERROR(MPI_Allreduce(&mine, &result, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, comm), MPI_ERR_OP, "MPI_MAX");
    else if (rank == 0)
        MPI_Bcast(&mine, 1, MPI_INT, 0, comm);
    else
        CHECK_ERROR(MPI_Gather(&mine, 1, MPI_INT, (int[2]){0}, 1, MPI_INT, 1, comm), MPI_ERR_NOT_SAME,
                    "bcast at root 0");
    MPI_Comm_free(&comm);
}

/* Blocking and nonblocking collectives never match each other, so their order among themselves is free. */
static void forms_are_counted_apart(MPI_Comm comm)
{
    int rank = rank_in(comm), value = rank == 0 ? 7 : 0, sum = 0;
    MPI_Request request;
    if (rank == 0)
        MPI_Ibcast(&value, 1, MPI_INT, 0, comm, &request);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    if (rank != 0)
        MPI_Ibcast(&value, 1, MPI_INT, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 7);
    CHECK_EQUAL(sum, 1);
}

void run_test(MPI_Comm comm)
{
    for (enum mistake mistake = OTHER_CALL; mistake <= OTHER_ROOT; mistake++)
        make_mistake(comm, mistake);
    forms_are_counted_apart(comm);
}
