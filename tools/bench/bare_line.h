/* The time that one cache line takes from core to core, with no MPI involved. A virtual machine's host may move the
 * cores apart from one second to the next, so each sample is only comparable to those with a like figure beside it. */
#pragma once

#include "bench.h"

struct bare_line {
    _Atomic uint64_t *words; /* NULL unless all ranks are on one machine */
    uint64_t turn;
    uint32_t timings;
    int rank, size;
};

/* All three are collective. The time is one way, in nanoseconds, or 0 if there is no line. */
struct bare_line bare_line_open(MPI_Comm comm, bool has_two_cores);
double bare_line_time(struct bare_line *line);
void bare_line_close(struct bare_line *line);

/* Collective. Zeroed memory that all ranks share, or NULL on all if they cannot. The caller unmaps it. */
void *map_together(MPI_Comm comm, size_t bytes);
