/* Groups of every size are split off, some with their ranks dealt round the processes. WEFT_ALGORITHMS is set from
 * outside. */
#include "oracle.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONG_WORDS = 75000 }; /* more than one segment of the algorithms that have them, on up to four ranks */

/* No rank may leave before the last has come, which each in turn proves by a message that it sends beforehand. */
static void barrier_waits_for_all(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    for (int late = 0; late < size; late += 1 + size / 4) {
        MPI_Request barrier;
        int done = false;
        if (rank != late) {
            MPI_Ibarrier(comm, &barrier);
            for (int i = 0; i < 3; i++) {
                MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
                CHECK(!done);
                sched_yield();
            }
            MPI_Send(NULL, 0, MPI_INT, late, 0, comm);
        } else {
            for (int i = 1; i < size; i++)
                MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
            MPI_Ibarrier(comm, &barrier);
        }
        MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    }
}

/* Sums of very different magnitudes depend on the order of additions, and a maximum of zeros on that of operands. */
static void bits_are_the_same(MPI_Comm comm, int count, MPI_Op op)
{
    int rank = rank_in(comm);
    size_t bytes = (size_t)count * sizeof(double);
    double *input = test_allocate(3, bytes), *first = input + count, *again = first + count;
    uint64_t random = (uint64_t)rank;
    for (int i = 0; i < count; i++) {
        uint64_t bits = random_next(&random);
        input[i] = (bits & 1 ? -1 : 1) * (op == MPI_MAX ? 0.0 : ldexp((double)(bits >> 12), (int)(bits >> 1 & 31)));
    }
    MPI_Allreduce(input, first, count, MPI_DOUBLE, op, comm);
    memcpy(again, first, bytes);
    MPI_Bcast(again, count, MPI_DOUBLE, 0, comm);
    CHECK(memcmp((void *)first, (void *)again, bytes) == 0);
    for (int late = 0; late < 2; late++) {
        MPI_Request request;
        if (rank % 2 == late)
            sleep_milliseconds(1);
        memcpy(again, input, bytes);
        MPI_Iallreduce(MPI_IN_PLACE, again, count, MPI_DOUBLE, op, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(memcmp((void *)first, (void *)again, bytes) == 0);
    }
    free(input);
}

static void try_group(MPI_Comm comm, int first_size, bool dealt)
{
    int rank = rank_in(comm), size = size_of(comm);
    MPI_Comm group;
    MPI_Comm_split(comm, rank < first_size, dealt ? rank % 2 * size + rank : rank, &group);
    struct oracle oracle;
    oracle_open(&oracle, group, (uint64_t)size_of(group));
    oracle_try(&oracle, BARRIER, EXSCAN, size > 9 ? 0 : LONG_WORDS);
    oracle_close(&oracle);
    barrier_waits_for_all(group);
    bits_are_the_same(group, 50, MPI_SUM);
    bits_are_the_same(group, 50, MPI_MAX);
    bits_are_the_same(group, 5000, MPI_SUM);
    MPI_Comm_free(&group);
}

/* With short blocks and with long ones, for which the usual choices differ. */
static void forced_algorithms_are_taken(MPI_Comm comm, const char *forced)
{
    static const char *const names[] = {
        [BARRIER] = "barrier", [BCAST] = "bcast",         [GATHER] = "gather",
        [SCATTER] = "scatter", [ALLGATHER] = "allgather", [ALLTOALL] = "alltoall",
        [REDUCE] = "reduce",   [ALLREDUCE] = "allreduce", [REDUCE_SCATTER_BLOCK] = "reduce_scatter",
        [SCAN] = "scan",       [EXSCAN] = "exscan",
    };
    bool has_uneven_nodes = spans_nodes(comm); /* as the shape `hosts` has */
    struct oracle oracle;
    oracle_open(&oracle, comm, 1);
    char collective[32], choice[32];
    int length, tried = 0;
    for (; sscanf(forced, "%31[^=]=%31[^,],%n", collective, choice, &length) == 2; forced += length) {
        char algorithm[64];
        snprintf(algorithm, sizeof algorithm, "%s_%s", collective, choice);
        if (has_uneven_nodes && strcasecmp(algorithm, "alltoall_nodes") == 0)
            snprintf(algorithm, sizeof algorithm, "alltoall_pairwise");
        for (enum kind kind = BARRIER; kind <= EXSCAN; kind++) {
            if (names[kind] && strcasecmp(names[kind], collective) == 0) {
                oracle_try_algorithm(&oracle, kind, 2, true, algorithm);
                oracle_try_algorithm(&oracle, kind, 10000, true, algorithm);
                tried++;
            }
        }
    }
    CHECK(tried > 0 && *forced == '\0');
    oracle_close(&oracle);
}

void run_test(MPI_Comm comm)
{
    const char *forced = getenv("WEFT_ALGORITHMS");
    if (forced)
        forced_algorithms_are_taken(comm, forced);
    int size = size_of(comm);
    for (int rest = 0; rest <= size / 2 && rest < (size > 9 ? 2 : 5); rest++)
        try_group(comm, size - rest, rest % 2);
}
