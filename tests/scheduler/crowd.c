#include "crowd.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { CORES = 2, SKIP = 77, SET_SYSCALL_USER_DISPATCH = 59, BARRIERS = 12 };

void get_onto_runners(MPI_Comm comm)
{
    for (int all_gave_way = false; !all_gave_way;) {
        struct counter times_given_way = counter_start("times_given_way");
        for (int i = 0; i < BARRIERS; i++)
            MPI_Barrier(comm);
        all_gave_way = counter_stop(times_given_way) > 0;
        MPI_Allreduce(MPI_IN_PLACE, &all_gave_way, 1, MPI_INT, MPI_LAND, comm);
    }
    for (int i = 0; i < BARRIERS; i++)
        MPI_Barrier(comm);
}

static bool system_has_scheduler(void)
{
#if defined(__x86_64__)
    return prctl(SET_SYSCALL_USER_DISPATCH, 0, 0, 0, 0) == 0;
#else
    return false;
#endif
}

static void keep_few_cores(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&cpus) > CORES; cpu--)
        CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void *run_rank(void *endpoint)
{
    MPIX_Attach_endpoint(endpoint);
    run_test(MPIX_COMM_ENDPOINTS);
    return NULL; /* still attached, and perhaps on a runner */
}

/* Twice, so that the scheduler is seen to start again. */
int main(int argc, char **argv)
{
    char fifos[16];
    if (!system_has_scheduler())
        return SKIP;
    keep_few_cores();
    snprintf(fifos, sizeof fifos, "%d", crowd_size);
    setenv("WEFT_FIFOS", fifos, true);
    crowd_prepare();
    MPIX_Init_endpoints(&argc, &argv);
    MPIX_Endpoint *endpoints = test_allocate((size_t)crowd_size, sizeof(MPIX_Endpoint));
    pthread_t *threads = test_allocate((size_t)crowd_size, sizeof *threads);
    for (int round = 0; round < 2; round++) {
        MPIX_Create_endpoints(crowd_size, MPI_INFO_NULL, endpoints);
        for (int i = 1; i < crowd_size; i++)
            CHECK_EQUAL(pthread_create(&threads[i], NULL, run_rank, endpoints[i]), 0);
        run_rank(endpoints[0]);
        for (int i = 1; i < crowd_size; i++)
            pthread_join(threads[i], NULL);
        MPIX_Free_endpoints(crowd_size, endpoints);
    }
    free(threads);
    free(endpoints);
    return MPI_Finalize();
}
