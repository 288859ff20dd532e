/* Unreceived messages, cancelled sends, pending acknowledgements and blocked threads hold up nothing else. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

/* Together they are more than the budget for unexpected messages, past which head-to-head sends would deadlock. */
static void messages_of_freed_communicators_are_dropped(MPI_Comm parent, int other)
{
    char notice[4000] = {0};
    for (int phase = 0, got; phase < 9000; phase++) {
        MPI_Comm comm;
        MPI_Comm_dup(parent, &comm);
        MPI_Send(notice, sizeof notice, MPI_BYTE, other, 1, comm);
        MPI_Sendrecv(&phase, 1, MPI_INT, other, 0, &got, 1, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, phase);
        MPI_Comm_free(&comm);
    }
}

static void many_sends_are_cancelled(MPI_Comm comm, int other)
{
    enum { COUNT = 20000 };
    MPI_Request *requests = test_allocate(COUNT, sizeof(MPI_Request));
    for (int i = 0; i < COUNT; i++)
        MPI_Issend(&other, 1, MPI_INT, other, i, comm, &requests[i]);
    MPI_Barrier(comm);
    for (int i = COUNT - 1; i >= 0; i--)
        MPI_Cancel(&requests[i]);
    for (int i = 0, cancelled; i < COUNT; i++) {
        MPI_Status status;
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(cancelled);
    }
    MPI_Barrier(comm);
    free(requests);
}

struct listener {
    pthread_t thread;
    MPI_Comm comm;
    int tag, got;
};

static void *listen_once(void *state)
{
    struct listener *listener = state;
    if (listener->tag % 2)
        MPI_Probe(MPI_ANY_SOURCE, listener->tag, listener->comm, MPI_STATUS_IGNORE);
    MPI_Recv(&listener->got, 1, MPI_INT, MPI_ANY_SOURCE, listener->tag, listener->comm, MPI_STATUS_IGNORE);
    return NULL;
}

/* The traffic beside them makes them park. */
static void blocked_threads_get_their_messages(MPI_Comm parent, int other)
{
    enum { LISTENERS = 6 };
    struct listener listeners[LISTENERS];
    MPI_Comm comm;
    MPI_Comm_dup(parent, &comm);
    for (int i = 0; i < LISTENERS; i++) {
        listeners[i] = (struct listener){.comm = comm, .tag = 1 + i};
        CHECK_EQUAL(pthread_create(&listeners[i].thread, NULL, listen_once, &listeners[i]), 0);
    }
    sleep_milliseconds(20);
    for (int round = 0; round < 500; round++)
        MPI_Sendrecv(NULL, 0, MPI_INT, other, 0, NULL, 0, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
    for (int tag = 1; tag <= LISTENERS; tag++)
        MPI_Send(&tag, 1, MPI_INT, other, tag, comm);
    for (int i = 0; i < LISTENERS; i++) {
        pthread_join(listeners[i].thread, NULL);
        CHECK_EQUAL(listeners[i].got, 1 + i);
    }
    MPI_Comm_free(&comm);
}

static void empty_partitions_arrive(MPI_Comm comm, int other)
{
    MPI_Request requests[2];
    MPI_Psend_init(NULL, 2, 0, MPI_INT, other, 0, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(NULL, 2, 0, MPI_INT, other, 0, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, requests[0]);
    for (int arrived = 0; !arrived;)
        MPI_Parrived(requests[1], 1, &arrived);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

void run_test(MPI_Comm comm)
{
    int other = 1 - rank_in(comm);
    messages_of_freed_communicators_are_dropped(comm, other);
    many_sends_are_cancelled(comm, other);
    blocked_threads_get_their_messages(comm, other);
    empty_partitions_arrive(comm, other);
}
