/* The process topology of a communicator. */
#pragma once

#include <stdbool.h>

struct topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */

    /* This rank's neighbours, in the order of the neighbourhood collectives. A Cartesian grid has two for each
     * dimension, the lower first, with MPI_PROC_NULL past an edge. */
    int source_count;
    int destination_count;
    int *sources;
    int *destinations;
};
