/* Long packets of an exchange go by shuttle, in their order among the others. A stream one way gives away only one. */
#include "counters.h"

#include <stdlib.h>

enum { STREAMED = 200, ROUNDS = 300, MOST_IN_A_ROW = 60, LARGEST = 150000, SHORT = 1000 };

static void stream_one_way(MPI_Comm comm)
{
    char data[SHORT];
    struct counter shuttled = counter_start("shuttled_packets");
    for (uint64_t message = 0; message < STREAMED; message++) {
        if (rank_in(comm) == 0) {
            pattern_fill(data, SHORT, message);
            MPI_Send(data, SHORT, MPI_BYTE, 1, 0, comm);
        } else {
            MPI_Recv(data, SHORT, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
            CHECK(pattern_holds(data, SHORT, message));
        }
    }
    CHECK_EQUAL(counter_stop(shuttled), rank_in(comm) == 0 ? 1 : 0);
}

static void exchange_steadily(MPI_Comm comm)
{
    char out[SHORT], in[SHORT];
    int partner = 1 - rank_in(comm);
    struct counter shuttled = counter_start("shuttled_packets");
    for (uint64_t round = 0; round < ROUNDS; round++) {
        pattern_fill(out, SHORT, round);
        MPI_Sendrecv(out, SHORT, MPI_BYTE, partner, 0, in, SHORT, MPI_BYTE, partner, 0, comm, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(in, SHORT, round));
    }
    CHECK(counter_stop(shuttled) > ROUNDS * 9 / 10);
}

/* Both draw the sizes of both. Rows of unlike length move all shuttles to one side, and leave the other to its ring. */
static void exchange_unevenly(MPI_Comm comm)
{
    int rank = rank_in(comm), partner = 1 - rank;
    char *out = test_allocate(MOST_IN_A_ROW, LARGEST), *in = test_allocate(LARGEST, 1);
    uint64_t random = 7;
    for (uint64_t round = 0; round < ROUNDS / 4; round++) {
        MPI_Request sends[MOST_IN_A_ROW];
        int counts[2], sizes[2][MOST_IN_A_ROW];
        for (int sender = 0; sender < 2; sender++) {
            counts[sender] = (int)(random_next(&random) % MOST_IN_A_ROW);
            for (int message = 0; message < counts[sender]; message++)
                sizes[sender][message] = (int)(random_next(&random) % (LARGEST >> random_next(&random) % 12));
        }
        for (int message = 0; message < counts[rank]; message++) {
            char *data = out + (size_t)message * LARGEST;
            pattern_fill(data, (size_t)sizes[rank][message], round + (uint64_t)message);
            MPI_Isend(data, sizes[rank][message], MPI_BYTE, partner, message, comm, &sends[message]);
        }
        for (int message = 0; message < counts[partner]; message++) {
            MPI_Status status;
            if (round % 2)
                MPI_Probe(partner, MPI_ANY_TAG, comm, &status);
            MPI_Recv(in, sizes[partner][message], MPI_BYTE, partner, MPI_ANY_TAG, comm, &status);
            CHECK_EQUAL(status.MPI_TAG, message);
            CHECK(pattern_holds(in, (size_t)sizes[partner][message], round + (uint64_t)message));
        }
        MPI_Waitall(counts[rank], sends, MPI_STATUSES_IGNORE);
    }
    free(out);
    free(in);
}

void run_test(MPI_Comm comm)
{
    stream_one_way(comm);
    exchange_steadily(comm);
    exchange_unevenly(comm);
}
