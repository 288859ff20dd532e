/* The main program of a test: makes the ranks in the shape asked for, and runs run_test() on each. */
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *run_on_endpoint(void *endpoint)
{
    MPIX_Attach_endpoint(endpoint);
    run_test(MPIX_COMM_ENDPOINTS);
    return NULL;
}

/* The last process has one rank and the others share the rest, so that the counts differ. */
static int ranks_here(int ranks)
{
    int process = rank_in(MPI_COMM_WORLD), others = size_of(MPI_COMM_WORLD) - 1;
    if (others == 0)
        return ranks;
    return process == others ? 1 : (ranks - 1) / others + (process < (ranks - 1) % others);
}

static void run_on_threads(int count)
{
    MPIX_Endpoint *endpoints = test_allocate((size_t)count, sizeof(MPIX_Endpoint));
    pthread_t *threads = test_allocate((size_t)count, sizeof *threads);
    MPIX_Create_endpoints(count, MPI_INFO_NULL, endpoints);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_on_endpoint, endpoints[i]), 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    MPIX_Free_endpoints(count, endpoints);
    free(threads);
    free(endpoints);
}

/* Communicators before it take the first routes, so that it differs from FIFO 0 and from those that the test makes. */
static void run_on_a_route(void)
{
    MPI_Comm comms[3];
    for (int i = 0; i < 3; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    run_test(comms[2]);
    for (int i = 0; i < 3; i++)
        MPI_Comm_free(&comms[i]);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s SHAPE RANKS\n", argv[0]);
        return EXIT_FAILURE;
    }
    int ranks = (int)strtol(argv[2], NULL, 10);
    if (ranks > 8) /* more than the smallest default pool */
        setenv("WEFT_FIFOS", argv[2], 0);
    const char *shape = argv[1];
    if (strcmp(shape, "routes") == 0) {
        int provided;
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
        run_on_a_route();
    } else if (strcmp(shape, "processes") == 0) {
        MPIX_Init_endpoints(&argc, &argv);
        run_test(MPI_COMM_WORLD);
    } else {
        MPIX_Init_endpoints(&argc, &argv);
        run_on_threads(ranks_here(ranks));
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
