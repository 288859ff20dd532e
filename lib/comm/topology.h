/* The process topology of a communicator. It is one allocation, which never changes and which free() releases. */
#pragma once

#include "coll/call.h"
#include "comm/comm.h"

struct topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */

    struct neighbours neighbours;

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

    size_t stored;
    int storage[]; /* what the arrays above point into */
};

/* A topology with room for `capacity` integers, which topology_store() hands out. That copies `values`, unless NULL. */
struct topology *topology_new(int kind, size_t capacity);
int *topology_store(struct topology *topology, const int values[], int count);

struct topology *topology_duplicate(const struct topology *original);

/* Resolves a communicator that must have a topology of this kind. */
int comm_resolve_topology(MPI_Comm handle, int kind, struct comm **comm);

/* An array of the user's, which the messages call `name`. */
int check_array(const void *array, int count, const char *name);
int check_topology_rank(int rank, int size);

/* Copies the first of `values`, as many as `room` allows. */
int copy_out(int array[], int room, const char *name, const int values[], int count);

/* The caller's rank among the first `size`, in the order of `ranks` unless that is NULL; or MPI_UNDEFINED. */
int placed_rank(const struct comm *comm, int size, const int ranks[]);

/* Cartesian grids. The last dimension varies fastest. */
int dimensions_choose(int size, int count, int dimensions[]);
int grid_map(const struct comm *comm, int count, const int dimensions[], const int periodic[], int *rank);
int grid_create(struct comm *parent, int count, const int dimensions[], const int periodic[], bool reorder,
                MPI_Comm *result);
int grid_create_slice(struct comm *parent, const int keep[], MPI_Comm *result);
void grid_coordinates(const struct topology *topology, int rank, int coordinates[]);
int grid_rank(const struct topology *topology, const int coordinates[], int *rank);
int grid_shifted_rank(const struct topology *topology, int rank, int dimension, int64_t distance);

/* Graphs, of which every rank knows the whole. */
int graph_map(const struct comm *comm, int node_count, const int edge_ends[], const int edges[], int *rank);
int graph_create(struct comm *parent, int node_count, const int edge_ends[], const int edges[], bool reorder,
                 MPI_Comm *result);

/* The number of edges of the nodes before this one, which may be the node count. */
static inline int graph_edges_before(const int edge_ends[], int node)
{
    return node > 0 ? edge_ends[node - 1] : 0;
}

/* Distributed graphs, of which a rank knows only its own edges. */
struct adjacency {
    int count;
    const int *ranks;
    const int *weights; /* or MPI_UNWEIGHTED */
};

/* The edges that one rank gives to MPI_Dist_graph_create. */
struct edge_list {
    int source_count;
    const int *sources;
    const int *degrees;
    const int *destinations;
    const int *weights; /* or MPI_UNWEIGHTED */
};

int distributed_graph_create_adjacent(struct comm *parent, struct adjacency sources, struct adjacency destinations,
                                      MPI_Info info, MPI_Comm *result);
int distributed_graph_create(struct comm *parent, struct edge_list edges, MPI_Info info, MPI_Comm *result);
