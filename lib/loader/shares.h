/* The cores of a process are divided among its ranks, as a launcher divides a host's among processes. */
#pragma once

#include <sched.h>

enum { CPU_SETS = 8 }; /* for 8,192 hardware threads */

struct share {
    cpu_set_t cpus[CPU_SETS];
};

/* Gives a share for each rank, or NULL if all had better have all the process's cores. Collective over the processes.
 */
struct share *shares_deal(int rank_count);
