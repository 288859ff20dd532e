/* Over TCP, the short messages of a process's ranks share writes. They keep their order against those that go alone,
 * and leave even if no rank calls MPI again. */
#include "crowd.h"

#include <stdlib.h>

enum { RANKS = 12, ROUNDS = 60, LONG = 20 * 1000, IN_A_ROW = 3 };

const int crowd_size = RANKS;

void crowd_prepare(void)
{
}

static int bytes_of(int round, int message)
{
    return (round + message) % 7 == 0 ? LONG : 8 * round + message;
}

static void swap_with_partner(MPI_Comm comm, int partner, int round, char *data)
{
    for (int message = 0; message < IN_A_ROW; message++) {
        pattern_fill(data, (size_t)bytes_of(round, message), (uint64_t)rank_in(comm) + (uint64_t)message);
        MPI_Send(data, bytes_of(round, message), MPI_BYTE, partner, message, comm);
    }
    for (int message = 0; message < IN_A_ROW; message++) {
        MPI_Status status;
        MPI_Recv(data, LONG, MPI_BYTE, partner, MPI_ANY_TAG, comm, &status);
        CHECK_EQUAL(status.MPI_TAG, message);
        CHECK(pattern_holds(data, (size_t)bytes_of(round, message), (uint64_t)partner + (uint64_t)message));
    }
}

static void wait_outside_mpi(MPI_Comm comm, int partner)
{
    static const char one = 1;
    volatile char arrived = 0;
    MPI_Request receive;
    MPI_Irecv((char *)&arrived, 1, MPI_CHAR, partner, 0, comm, &receive);
    MPI_Barrier(comm);
    for (int message = 0; message < 2 * IN_A_ROW; message++) /* so that the last is late in its row */
        MPI_Send(NULL, 0, MPI_CHAR, partner, 1, comm);
    MPI_Send(&one, 1, MPI_CHAR, partner, 0, comm);
    while (!arrived)
        sleep_milliseconds(1);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    for (int message = 0; message < 2 * IN_A_ROW; message++)
        MPI_Recv(NULL, 0, MPI_CHAR, partner, 1, comm, MPI_STATUS_IGNORE);
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), others = rank < RANKS ? RANKS : 0;
    char *data = test_allocate(LONG, 1);
    for (long long shared = 0; shared == 0;) {
        get_onto_runners(comm);
        struct counter shared_writes = counter_start("shared_writes");
        for (int round = 0; round < ROUNDS; round++)
            swap_with_partner(comm, others + (2 * RANKS + round % 3 - rank % RANKS) % RANKS, round, data);
        shared = counter_stop(shared_writes);
        MPI_Allreduce(MPI_IN_PLACE, &shared, 1, MPI_LONG_LONG, MPI_SUM, comm);
    }
    wait_outside_mpi(comm, others + rank % RANKS);
    free(data);
}
