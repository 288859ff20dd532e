/* A completion callback runs once, after its statuses: unasked by default, and with MPIX_CONT_POLL_ONLY only in a Test.
 */
#include "harness.h"

#include <stdatomic.h>

enum { CHAIN = 20 };

struct chain {
    MPI_Comm comm;
    MPI_Request set, receive;
    MPI_Status status;
    int value;
    _Atomic int links;
};

static int receive_next(int error, void *state)
{
    struct chain *chain = state;
    CHECK(error == MPI_SUCCESS && chain->value == chain->links && chain->status.MPI_TAG == chain->links);
    if (chain->links + 1 < CHAIN) {
        MPI_Start(&chain->receive);
        MPIX_Continue(&chain->receive, receive_next, chain, MPIX_CONT_DEFER_COMPLETE, &chain->status, chain->set);
    }
    chain->links++;
    return MPI_SUCCESS;
}

static void callbacks_come_unasked(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    struct chain chain = {.comm = comm};
    MPIX_Continue_init(0, 0, MPI_INFO_NULL, &chain.set);
    MPI_Start(&chain.set);
    MPI_Recv_init(&chain.value, 1, MPI_INT, (rank + size - 1) % size, MPI_ANY_TAG, comm, &chain.receive);
    MPI_Start(&chain.receive);
    MPIX_Continue(&chain.receive, receive_next, &chain, 0, &chain.status, chain.set);
    for (int i = 0; i < CHAIN; i++)
        MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, i, comm);
    while (chain.links < CHAIN)
        sleep_milliseconds(1);
    MPI_Wait(&chain.set, MPI_STATUS_IGNORE);
    MPI_Request_free(&chain.receive);
    MPI_Request_free(&chain.set);
}

static int count_and_pass_on(int error, void *count)
{
    ++*(int *)count;
    return error;
}

static void polled_callbacks_wait(MPI_Comm comm)
{
    int count = 0, flag, two[2] = {0};
    MPI_Request set, requests[2];
    MPI_Status statuses[2];
    MPIX_Continue_init(MPIX_CONT_POLL_ONLY, 2, MPI_INFO_NULL, &set);
    MPI_Start(&set);
    for (int i = 0; i < 3; i++) {
        MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[0]);
        MPIX_Continue(&requests[0], count_and_pass_on, &count, 0, MPI_STATUS_IGNORE, set);
        CHECK(requests[0] == MPI_REQUEST_NULL);
    }
    MPI_Barrier(comm);
    CHECK_EQUAL(count, 0);
    MPI_Test(&set, &flag, MPI_STATUS_IGNORE);
    CHECK(count == 2 && !flag);

    return_errors(comm);
    MPI_Ibarrier(comm, &requests[0]);
    MPI_Irecv(&flag, 1, MPI_INT, rank_in(comm), 0, comm, &requests[1]);
    MPIX_Continueall(2, requests, count_and_pass_on, &count, 0, statuses, set);
    MPI_Send(two, 2, MPI_INT, rank_in(comm), 0, comm);
    CHECK_EQUAL(MPI_Wait(&set, MPI_STATUS_IGNORE), MPI_ERR_IN_STATUS);
    CHECK(count == 4 && statuses[0].MPI_ERROR == MPI_SUCCESS);
    CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "");
    MPI_Start(&set);
    CHECK_EQUAL(MPI_Wait(&set, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_ERROR(MPIX_Continue(&set, count_and_pass_on, &count, 0, MPI_STATUS_IGNORE, set), MPI_ERR_REQUEST,
                "the set itself");
    MPI_Request_free(&set);
}

void run_test(MPI_Comm comm)
{
    callbacks_come_unasked(comm);
    polled_callbacks_wait(comm);
}
