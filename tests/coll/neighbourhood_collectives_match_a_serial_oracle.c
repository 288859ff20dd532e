#include "oracle.h"

static void try_routes(MPI_Comm topology, const struct route routes[], int source_count, int destination_count)
{
    struct oracle oracle;
    oracle_open(&oracle, topology, (uint64_t)size_of(topology));
    oracle.source_count = source_count;
    oracle.destination_count = destination_count;
    for (int i = 0; i < source_count; i++)
        oracle.routes[i] = routes[i];
    oracle_try(&oracle, NEIGHBOR_ALLGATHER, NEIGHBOR_ALLTOALLW, 20000);
    oracle_close(&oracle);
    MPI_Comm_free(&topology);
}

/* In a periodic dimension of two both neighbours are one rank, and in one of one they are the rank itself. */
static void try_grid(MPI_Comm comm, int periodic)
{
    MPI_Comm grid;
    struct route routes[3][2];
    MPI_Cart_create(comm, 3, (int[]){size_of(comm) / 2, 2, 1}, (int[]){periodic, true, periodic}, false, &grid);
    for (int dimension = 0; dimension < 3; dimension++) {
        MPI_Cart_shift(grid, dimension, 1, &routes[dimension][0].source, &routes[dimension][1].source);
        routes[dimension][0].block = 2 * dimension + 1;
        routes[dimension][1].block = 2 * dimension;
    }
    try_routes(grid, (struct route *)routes, 6, 6);
}

static void try_ring(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), index[MAX_BLOCKS], edges[2 * MAX_BLOCKS];
    for (int i = 0; i < size; i++) {
        index[i] = 2 * i + 2;
        edges[2 * i] = (i + size - 1) % size;
        edges[2 * i + 1] = (i + 1) % size;
    }
    MPI_Comm ring;
    MPI_Graph_create(comm, size, index, edges, false, &ring);
    try_routes(ring, (struct route[]){{(rank + size - 1) % size, 1}, {(rank + 1) % size, 0}}, 2, 2);
}

/* Each rank sends twice to the next and once to the one after, so the first hears nothing and the last says nothing. */
static void try_chain(MPI_Comm comm)
{
    static const int hops[] = {1, 1, 2};
    int rank = rank_in(comm), sources[3], destinations[3], source_count = 0, destination_count = 0;
    struct route routes[3];
    for (int i = 0; i < 3; i++) {
        if (rank + hops[i] < size_of(comm))
            destinations[destination_count++] = rank + hops[i];
        if (rank - hops[i] >= 0) {
            routes[source_count] = (struct route){rank - hops[i], i};
            sources[source_count++] = rank - hops[i];
        }
    }
    MPI_Comm chain;
    MPI_Dist_graph_create_adjacent(comm, source_count, sources, hops, destination_count, destinations, hops,
                                   MPI_INFO_NULL, false, &chain);
    try_routes(chain, routes, source_count, destination_count);
}

void run_test(MPI_Comm comm)
{
    try_grid(comm, false);
    try_grid(comm, true);
    try_ring(comm);
    try_chain(comm);
}
