/* Placing the nodes of a topology on a communicator's first ranks, so that neighbours share a machine's node and,
 * within it, a cache. Every rank works out the same placement, with no communication.
 *
 * Each function gives the rank for each of the topology's nodes, for the caller to free. It gives NULL where the ranks'
 * own order does as well, which it always does if the communicator's hierarchy has no levels. */
#pragma once

#include "endpoint/comm_core.h"

/* `size` is the product of the lengths. */
int *place_grid(const struct comm_core *comm, int size, int dimension_count, const int lengths[], const int periodic[]);

int *place_graph(const struct comm_core *comm, int size, const int edge_ends[], const int edges[]);
