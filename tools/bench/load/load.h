/* weft-load puts one load on Weft, checks every message, and prints what it cost as lines of "name value".
 * tools/load runs it in many shapes and holds the figures against their goals. */
#pragma once

#include "support.h"

#include <mpix.h>
#include <stdbool.h>
#include <stdint.h>

/* One thread, which is a rank of MPIX_COMM_ENDPOINTS. */
struct rank {
    MPI_Comm comm;
    int number;
    int size;
    bool speaks_for_process; /* it is the process's first thread */
    long count;              /* what it counts depends on the load */
    double pause;            /* in nanoseconds */
};

struct load {
    const char *name;
    const char *meaning;
    long usual_count;
    int least_ranks;
    int most_ranks;
    void (*run)(const struct rank *rank);
};

/* Each list ends with a load that has no name. */
extern const struct load queue_loads[], blocked_loads[], crowd_loads[], counted_loads[];

/* Prints rank 0's value. */
void report(const struct rank *rank, const char *name, double value);

/* These are collective, and every rank gets the result. */
double sum_over_processes(const struct rank *rank, double value);
double largest_of_ranks(const struct rank *rank, double value);
void require_one_host(const struct rank *rank);

void expect(const char *what, uint64_t found, uint64_t wanted);

/* Stops every thread of the process, outside MPI, until all have come. */
void meet_in_process(void);
