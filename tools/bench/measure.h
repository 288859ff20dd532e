/* Timing cases and printing the results. */
#pragma once

#include "bench.h"

#include <pthread.h>

enum { MOST_CHOICES = 1024, MOST_SAMPLES = 1000, MOST_STRETCHES = 32, MOST_THREADS = 1024 };

struct choice {
    const struct bench_case *which;
    size_t bytes;
};

struct plan {
    struct choice choices[MOST_CHOICES];
    int choice_count;
    int samples;
    int sample_milliseconds;
    bool is_brief;                          /* slow cases get fewer samples */
    long iterations;                        /* of one sample, or 0 to fill a few milliseconds */
    bool raw;                               /* print every sample as tab-separated values */
    const char *cues;                       /* a named pipe, or NULL */
    void (*prepare_floor)(struct run *run); /* NULL unless floors are timed in place of the cases */
    bool has_two_cores;
    long stretch_microseconds[MOST_STRETCHES]; /* if there are any, it measures overlap */
    int stretch_count;
    bool stretches_sleep;
};

/* The threads that share one rank. */
struct sharers {
    int count;
    pthread_barrier_t meeting;
    double times[MOST_THREADS];
    double slowest;
};

/* Collective over `comm`. Its rank 0 prints. */
void measure(const struct plan *plan, MPI_Comm comm);

/* The same on MPI_COMM_WORLD, called by all the sharers of each rank. Each works with its like in the partner. */
void measure_sharing(const struct plan *plan, struct sharers *sharers, int thread);
