/* How large a pool is and who gets which FIFO. Pure functions, shared with `weft plan`. */
#pragma once

#include "base/settings.h"

enum { SMALLEST_DEFAULT_POOL = 8 };

/* The pool when WEFT_FIFOS is not set. */
static inline int default_pool_size(int hardware_threads, int processes_on_node, int openmp_team)
{
    int share = hardware_threads / processes_on_node;
    int size = share > openmp_team ? share : openmp_team;
    return size < SMALLEST_DEFAULT_POOL ? SMALLEST_DEFAULT_POOL : size > MAX_FIFOS ? MAX_FIFOS : size;
}

/* Endpoint i has FIFO i as its inbox, and the spare FIFOs go round. `endpoints` is the highest in use, plus one. */
static inline int fifo_dealt_to(int fifo, int endpoints)
{
    return fifo % endpoints;
}
