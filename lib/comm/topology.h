/* The process topology of a communicator. It is one allocation, which never changes and which free() releases. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */

    /* This rank's neighbours, in the order of the neighbourhood collectives. A Cartesian grid has two for each
     * dimension, the lower first, with MPI_PROC_NULL past an edge. */
    int source_count;
    int destination_count;
    int *sources;
    int *destinations;

    union {
        struct {
            int dimension_count;
            int *dimensions;
            int *periodic;
        } grid;
        struct {
            int node_count;
            int *edge_ends; /* for each node, the number of edges up to and including its own */
            int *edges;
        } graph;
        struct {
            bool weighted;
            int *source_weights;
            int *destination_weights;
        } distributed;
    };

    int storage[]; /* what the arrays above point into */
};
