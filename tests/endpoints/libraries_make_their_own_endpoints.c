/* MPIX_Comm_create_endpoints, on a parent in reverse order whose rank r brings r + 1 endpoints. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST = 8, LARGE = 1 << 20 };

static void *sum_ranks(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    int rank = rank_in(comm), size = size_of(comm), sum = -1;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
    return NULL;
}

/* One thread drives every handle, so each Wait needs endpoints other than the one that it sits on. */
static void pass_round_from_one_thread(MPI_Comm comms[], int count)
{
    MPI_Request requests[2 * MOST];
    char *out = test_allocate((size_t)count, LARGE), *in = test_allocate((size_t)count, LARGE);
    int size = size_of(comms[0]), first = rank_in(comms[0]);
    for (int i = 0; i < count; i++) {
        pattern_fill(out + i * LARGE, LARGE, (uint64_t)first + (uint64_t)i);
        MPI_Isend(out + i * LARGE, LARGE, MPI_BYTE, (first + i + 1) % size, 0, comms[i], &requests[i]);
        MPI_Irecv(in + i * LARGE, LARGE, MPI_BYTE, MPI_ANY_SOURCE, 0, comms[i], &requests[count + i]);
    }
    MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK(pattern_holds(in + i * LARGE, LARGE, (uint64_t)((first + i + size - 1) % size)));
    free(out);
    free(in);
}

static void create_use_and_free(MPI_Comm parent)
{
    int rank = rank_in(parent), size = size_of(parent), count = rank + 1;
    MPI_Comm comms[MOST];
    pthread_t threads[MOST];
    MPIX_Comm_create_endpoints(parent, count, MPI_INFO_NULL, comms);
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(rank_in(comms[i]), rank * (rank + 1) / 2 + i);
        CHECK_EQUAL(size_of(comms[i]), size * (size + 1) / 2);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, sum_ranks, &comms[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pass_round_from_one_thread(comms, count);
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[i]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm parent, comms[1];
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(MPI_COMM_WORLD), &parent);
    create_use_and_free(parent);

    MPIX_Endpoint endpoints[2]; /* the program's own endpoints serve the library's handles too */
    MPIX_Create_endpoints(2, MPI_INFO_NULL, endpoints);
    create_use_and_free(parent);

    return_errors(parent);
    CHECK_ERROR(MPIX_Comm_create_endpoints(parent, rank_in(parent) ? 1 : 1025, MPI_INFO_NULL, comms), MPI_ERR_ARG,
                "WEFT_FIFOS");
    MPI_Comm_free(&parent);
    return MPI_Finalize();
}
