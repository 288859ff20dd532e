/* Every core counts as far, so a blocking sender copies a long message itself. It must arrive whole, or cut to fit. */
#include "crowd.h"

#include <stdlib.h>

enum { RANKS = 8, ROUNDS = 40, LONGEST = 400000 };

const int crowd_size = RANKS;

void crowd_prepare(void)
{
    setenv("WEFT_STREAMING_STORES", "on", true);
}

static void swap_with_all(MPI_Comm comm, char *out, char *in, size_t bytes, uint64_t round)
{
    uint64_t rank = (uint64_t)rank_in(comm);
    for (uint64_t to = 0; to < RANKS; to++)
        pattern_fill(out + to * bytes, bytes, round + rank * RANKS + to);
    MPI_Alltoall(out, (int)bytes, MPI_BYTE, in, (int)bytes, MPI_BYTE, comm);
    for (uint64_t from = 0; from < RANKS; from++)
        CHECK(pattern_holds(in + from * bytes, bytes, round + from * RANKS + rank));
}

static void swap_into_less_room(MPI_Comm comm, char *out, char *in, uint64_t round)
{
    int partner = (rank_in(comm) + RANKS / 2) % RANKS, room = LONGEST / 2 + (int)round, error_class;
    pattern_fill(out, LONGEST, round);
    in[room] = 0;
    int code =
        MPI_Sendrecv(out, LONGEST, MPI_BYTE, partner, 0, in, room, MPI_BYTE, partner, 0, comm, MPI_STATUS_IGNORE);
    MPI_Error_class(code, &error_class);
    CHECK_EQUAL(error_class, MPI_ERR_TRUNCATE);
    CHECK(pattern_holds(in, (size_t)room, round) && in[room] == 0);
}

void run_test(MPI_Comm comm)
{
    char *out = test_allocate(RANKS, LONGEST), *in = test_allocate(RANKS, LONGEST);
    uint64_t random = 3;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    get_onto_runners(comm);
    for (uint64_t round = 0; round < ROUNDS; round++) {
        swap_with_all(comm, out, in, random_next(&random) % (LONGEST / 4), round);
        swap_into_less_room(comm, out, in, round);
    }
    free(out);
    free(in);
}
