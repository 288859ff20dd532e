/* Timing cases and printing the results. */
#pragma once

#include "bench.h"

enum { MOST_CHOICES = 256, MOST_SAMPLES = 1000 };

struct choice {
    const struct bench_case *which;
    size_t bytes;
};

struct plan {
    struct choice choices[MOST_CHOICES];
    int choice_count;
    int samples;
    long iterations; /* of one sample, or 0 to fill a few milliseconds */
    bool raw;        /* print every sample as tab-separated values */
    bool has_two_cores;
};

/* Collective over `comm`. Its rank 0 prints. */
void measure(const struct plan *plan, MPI_Comm comm);
