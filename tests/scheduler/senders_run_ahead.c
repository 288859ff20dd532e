/* The senders of reductions and scans need not wait, and so get several lanes' lengths ahead, while one of them is late
 * now and then. Their messages are taken from lanes and from the queue, and a user's message lies behind them. */
#include "crowd.h"

enum { RANKS = 8, CALLS = 3000, CALLS_PER_DELAY = 701, LONGEST_VECTOR = 40 };

const int crowd_size = RANKS;

void crowd_prepare(void)
{
}

static void reduce_many_times(MPI_Comm comm, int count, bool scans)
{
    int rank = rank_in(comm), contributors = scans ? rank + 1 : RANKS;
    long terms[LONGEST_VECTOR], sums[LONGEST_VECTOR];
    for (long call = 0; call < CALLS; call++) {
        if (call % CALLS_PER_DELAY == 0 && call / CALLS_PER_DELAY == rank)
            sleep_milliseconds(2);
        for (int i = 0; i < count; i++)
            terms[i] = call * LONGEST_VECTOR + i + rank;
        if (scans)
            MPI_Scan(terms, sums, count, MPI_LONG, MPI_SUM, comm);
        else
            MPI_Reduce(terms, sums, count, MPI_LONG, MPI_SUM, 0, comm);
        for (int i = 0; i < count && (scans || rank == 0); i++)
            CHECK_EQUAL(sums[i], (call * LONGEST_VECTOR + i) * contributors + contributors * (contributors - 1) / 2);
    }
}

/* The sender enters the barrier only when the root, which is in it already, has matched the message. */
static void send_behind_reductions(MPI_Comm comm)
{
    int rank = rank_in(comm), word = rank;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Irecv(&word, 1, MPI_INT, RANKS - 1, 0, comm, &request);
    reduce_many_times(comm, 1, false);
    if (rank == RANKS - 1)
        MPI_Ssend(&word, 1, MPI_INT, 0, 0, comm);
    MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(word, rank == 0 ? RANKS - 1 : rank);
}

void run_test(MPI_Comm comm)
{
    for (int count = 1; count <= LONGEST_VECTOR; count += LONGEST_VECTOR - 1) {
        get_onto_runners(comm);
        reduce_many_times(comm, count, false);
        reduce_many_times(comm, count, true);
    }
    send_behind_reductions(comm);
}
