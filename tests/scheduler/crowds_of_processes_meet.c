/* Fibers of several processes wake each other, through shared memory or the network, with small and large messages. */
#include "crowd.h"

#include <stdlib.h>

enum { ROUNDS = 300, LARGE = 300 * 1000 };

const int crowd_size = 5;

void crowd_prepare(void)
{
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    char *out = test_allocate(LARGE, 1), *in = test_allocate(LARGE, 1);
    get_onto_runners(comm);
    for (int round = 0; round < ROUNDS; round++) {
        int shift = 1 + round % (size - 1), from = (rank + size - shift) % size, sum = rank + round;
        int bytes = round % 20 == 0 ? LARGE : round;
        pattern_fill(out, (size_t)bytes, (uint64_t)rank + (uint64_t)round);
        MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + shift) % size, 0, in, bytes, MPI_BYTE, from, 0, comm,
                     MPI_STATUS_IGNORE);
        CHECK(pattern_holds(in, (size_t)bytes, (uint64_t)from + (uint64_t)round));
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, size * round + size * (size - 1) / 2);
    }
    free(in);
    free(out);
}
