/* All ranks exchange with all others, at sizes around every switch of protocol and often enough to change rings. */
#include "harness.h"

#include <stdlib.h>

static uint64_t seed_of(int round, int rank)
{
    return (uint64_t)round << 32 | (uint64_t)rank;
}

static void exchange_with_all(MPI_Comm comm, size_t bytes, int rounds)
{
    int rank = rank_in(comm), size = size_of(comm);
    char *out = test_allocate(bytes, 1), *in = test_allocate(bytes, 1);
    for (int round = 0; round < rounds; round++) {
        for (int distance = 0; distance < size; distance++) {
            int to = (rank + distance) % size, from = (rank - distance + size) % size;
            pattern_fill(out, bytes, seed_of(round, rank));
            MPI_Sendrecv(out, (int)bytes, MPI_BYTE, to, round, in, (int)bytes, MPI_BYTE, from, round, comm,
                         MPI_STATUS_IGNORE);
            CHECK(pattern_holds(in, bytes, seed_of(round, from)));
        }
    }
    free(out);
    free(in);
}

/* Payload that looks like a packet's stamp, in either lap, must not be taken for one when the ring comes round. */
static void send_forged_stamps(MPI_Comm comm)
{
    enum { WORDS = 300, ROUNDS = 3000 };
    int rank = rank_in(comm), partner = rank ^ 1;
    uint32_t out[WORDS], in[WORDS];
    uint64_t seed = 1;
    for (int round = 0; partner < size_of(comm) && round < ROUNDS; round++) {
        int words = random_next(&seed) % 4 ? 1 : (int)(random_next(&seed) % WORDS);
        for (int i = 0; i < words; i++)
            out[i] = (random_next(&seed) % 2 ? 1U << 30 : 2U << 30) | 24;
        MPI_Status status;
        MPI_Sendrecv(out, words, MPI_UINT32_T, partner, round, in, WORDS, MPI_UINT32_T, partner, MPI_ANY_TAG, comm,
                     &status);
        CHECK_EQUAL(status.MPI_TAG, round);
        for (int i = 0; i < words; i++)
            CHECK_EQUAL(in[i], out[i]);
    }
}

void run_test(MPI_Comm comm)
{
    static const size_t small[] = {0, 1, 3, 7, 8, 17, 33, 40, 41, 1000, 8192, 8193};
    static const size_t large[] = {32767, 32768, 65536, 65537, 262144, 1500001};
    send_forged_stamps(comm);
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        exchange_with_all(comm, small[i], 20);
    for (size_t i = 0; i < sizeof large / sizeof *large; i++)
        exchange_with_all(comm, large[i], 2);
    send_forged_stamps(comm);
}
