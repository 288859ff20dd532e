/* weft-threads: what a message costs each thread of one MPI_THREAD_MULTIPLE rank, in plain MPI. Each thread sends
 * windows of 8 bytes to its own rank, so that as many threads as there are cores can run. */
#include "support.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { WINDOW = 16, WINDOWS = 4000, SAMPLES = 15, MOST_THREADS = 64 };

enum way { OWN_COMMUNICATOR, OWN_TAG, SHARED };

struct worker {
    _Alignas(128) MPI_Comm comm;
    int index, rank;
    double nanoseconds[SAMPLES];
    pthread_t thread;
};

static pthread_barrier_t start;

static void *work(void *argument)
{
    struct worker *self = argument;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET((size_t)self->index, &own);
    sched_setaffinity(0, sizeof own, &own);
    for (int sample = 0; sample < SAMPLES; sample++) {
        pthread_barrier_wait(&start);
        double began = nanoseconds_now();
        for (long window = 0; window < WINDOWS; window++) {
            MPI_Request requests[2 * WINDOW];
            long sent[WINDOW], received[WINDOW];
            for (int i = 0; i < WINDOW; i++)
                MPI_Irecv(&received[i], 1, MPI_LONG, self->rank, self->index, self->comm, &requests[i]);
            for (int i = 0; i < WINDOW; i++) {
                sent[i] = window + i;
                MPI_Isend(&sent[i], 1, MPI_LONG, self->rank, self->index, self->comm, &requests[WINDOW + i]);
            }
            MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
            for (int i = 0; i < WINDOW; i++)
                if (received[i] != window + i)
                    bench_fail("a message arrived with wrong data");
        }
        self->nanoseconds[sample] = (nanoseconds_now() - began) / (WINDOW * WINDOWS);
    }
    return NULL;
}

static double measure(enum way way, int threads)
{
    static struct worker workers[MOST_THREADS];
    MPI_Info hints;
    MPI_Info_create(&hints);
    if (way == OWN_TAG) {
        MPI_Info_set(hints, "mpi_assert_no_any_tag", "true");
        MPI_Info_set(hints, "mpi_assert_no_any_source", "true");
    }
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    for (int i = 0; i < threads; i++) {
        workers[i] = (struct worker){.comm = workers[0].comm, .index = i};
        if (i == 0 || way == OWN_COMMUNICATOR)
            MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &workers[i].comm);
        MPI_Comm_rank(workers[i].comm, &workers[i].rank);
    }
    double slowest = 0;
    for (int i = 0; i < threads; i++)
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        double median = quantile(workers[i].nanoseconds, SAMPLES, 0.5);
        slowest = median > slowest ? median : slowest;
    }
    for (int i = 0; i < (way == OWN_COMMUNICATOR ? threads : 1); i++)
        MPI_Comm_free(&workers[i].comm);
    pthread_barrier_destroy(&start);
    MPI_Info_free(&hints);
    return slowest;
}

int main(int argc, char **argv)
{
    int threads = argc > 1 ? (int)parse_number("the count of threads", argv[1], NULL, 1, MOST_THREADS) : 2, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        bench_fail("this MPI does not provide MPI_THREAD_MULTIPLE");
    printf("%.1f alone", measure(OWN_COMMUNICATOR, 1));
    printf(", %.1f on its own communicator", measure(OWN_COMMUNICATOR, threads));
    printf(", %.1f with its own tag", measure(OWN_TAG, threads));
    printf(", %.1f on a shared one (ns for each message)\n", measure(SHARED, threads));
    return MPI_Finalize();
}
