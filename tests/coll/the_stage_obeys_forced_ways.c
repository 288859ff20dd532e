/* Collectives between processes go by way of the stage where that pays, or as WEFT_WAYS says, and are counted so. */
#include "counters.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 12000 };

static void bcast(MPI_Comm comm, long *data, long *result)
{
    memcpy(result, data, BLOCK * sizeof *data);
    MPI_Bcast(result, BLOCK, MPI_LONG, 1, comm);
    CHECK_EQUAL(result[BLOCK - 1], BLOCK);
}

static void allreduce(MPI_Comm comm, long *data, long *result)
{
    MPI_Allreduce(data, result, BLOCK, MPI_LONG, MPI_MAX, comm);
    for (int i = 0; i < BLOCK; i++)
        CHECK_EQUAL(result[i], i + size_of(comm) - 1);
}

static void allgather(MPI_Comm comm, long *data, long *result)
{
    MPI_Allgather(data, BLOCK, MPI_LONG, result, BLOCK, MPI_LONG, comm);
    for (int i = 0; i < size_of(comm) * BLOCK; i++)
        CHECK_EQUAL(result[i], i % BLOCK + i / BLOCK);
}

static void alltoall(MPI_Comm comm, long *data, long *result)
{
    MPI_Alltoall(data, BLOCK, MPI_LONG, result, BLOCK, MPI_LONG, comm);
    for (int i = 0; i < size_of(comm) * BLOCK; i++)
        CHECK_EQUAL(result[i], rank_in(comm) * BLOCK + i % BLOCK + i / BLOCK);
}

static void check_way(MPI_Comm comm, void (*collective)(MPI_Comm, long *, long *), bool staging_pays)
{
    size_t count = (size_t)size_of(comm) * BLOCK;
    long *data = test_allocate(2 * count, sizeof *data);
    for (size_t i = 0; i < count; i++)
        data[i] = (long)i + rank_in(comm);
    struct counter staged = counter_start("way_staged");
    struct counter in_packets = counter_start("way_packets");
    collective(comm, data, data + count);
    long long counts[2] = {counter_stop(staged), counter_stop(in_packets)};
    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_LONG_LONG, MPI_SUM, comm);
    free(data);

    const char *forced = getenv("WEFT_WAYS");
    CHECK_EQUAL(counts[0] > 0, forced ? strcmp(forced, "staged") == 0 : staging_pays);
    if (forced)
        CHECK_EQUAL(counts[1] > 0, strcmp(forced, "packets") == 0);
}

void run_test(MPI_Comm comm)
{
    check_way(comm, bcast, true);
    check_way(comm, allreduce, true);
    check_way(comm, allgather, true);
    check_way(comm, alltoall, size_of(comm) > 3);
}
