/* A nonblocking collective that would take the tag of an active one is refused, and can be made again later. */
#include "harness.h"

#include <stdlib.h>

enum { LIMIT = 1 << 19, LARGE = 1 << 19 /* ints, whose schedule is too large to be kept */ };

/* It sends nothing, and so completes without the other rank. */
static int exchange_nothing(MPI_Comm comm)
{
    const int zeros[2] = {0};
    int sent, received;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Ialltoallv(&sent, zeros, zeros, MPI_INT, &received, zeros, zeros, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return code;
}

static void outlive(MPI_Comm comm, int count)
{
    int *data = test_allocate(2 * (size_t)count, sizeof *data);
    bool is_early = rank_in(comm) == 0;
    data[is_early ? count : 0] = 7 + rank_in(comm);
    if (!is_early)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Request old;
    MPI_Ialltoall(MPI_IN_PLACE, 0, MPI_INT, data, count, MPI_INT, comm, &old);
    for (int i = 1; i < LIMIT; i++)
        CHECK_EQUAL(exchange_nothing(comm), MPI_SUCCESS);
    if (is_early) {
        CHECK_ERROR(exchange_nothing(comm), MPI_ERR_OTHER, "started 524288 earlier");
        MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
    }
    CHECK_EQUAL(MPI_Wait(&old, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQUAL(data[is_early ? count : 0], 8 - rank_in(comm));
    CHECK_EQUAL(exchange_nothing(comm), MPI_SUCCESS);
    free(data);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    outlive(comm, 1);
    outlive(comm, LARGE);
}
