/* Graph topologies. A rank's neighbours, in both directions, are its own part of the list of all edges. */
#include "base/digest.h"
#include "comm/construction.h"
#include "comm/placement.h"
#include "comm/topology.h"

#include <stdlib.h>

static int check_graph(const struct comm *comm, int node_count, const int edge_ends[], const int edges[])
{
    if (node_count < 0 || node_count > comm->core.size)
        return fail(MPI_ERR_ARG, "a graph of %d nodes is outside the communicator's 0..%d", node_count,
                    comm->core.size);
    TRY(check_array(edge_ends, node_count, "index"));
    for (int node = 0; node < node_count; node++)
        if (edge_ends[node] < graph_edges_before(edge_ends, node))
            return fail(MPI_ERR_ARG, "index[%d] is %d, but it counts the edges so far, which were already %d", node,
                        edge_ends[node], graph_edges_before(edge_ends, node));
    int edge_count = graph_edges_before(edge_ends, node_count);
    TRY(check_array(edges, edge_count, "edges"));
    for (int edge = 0; edge < edge_count; edge++)
        if (edges[edge] < 0 || edges[edge] >= node_count)
            return fail(MPI_ERR_ARG, "edges[%d] is node %d, outside 0..%d", edge, edges[edge], node_count - 1);
    return MPI_SUCCESS;
}

int graph_map(const struct comm *comm, int node_count, const int edge_ends[], const int edges[], int *rank)
{
    TRY(check_graph(comm, node_count, edge_ends, edges));
    int *ranks = place_graph(&comm->core, node_count, edge_ends, edges);
    *rank = placed_rank(comm, node_count, ranks);
    free(ranks);
    return MPI_SUCCESS;
}

static struct topology *graph_new(int rank, int node_count, const int edge_ends[], const int edges[])
{
    int edge_count = graph_edges_before(edge_ends, node_count);
    int first = graph_edges_before(edge_ends, rank);
    struct topology *topology = topology_new(MPI_GRAPH, (size_t)node_count + (size_t)edge_count);
    topology->graph.node_count = node_count;
    topology->graph.edge_ends = topology_store(topology, edge_ends, node_count);
    topology->graph.edges = topology_store(topology, edges, edge_count);
    topology->neighbours.source_count = edge_ends[rank] - first;
    topology->neighbours.destination_count = topology->neighbours.source_count;
    topology->neighbours.sources = topology->graph.edges + first;
    topology->neighbours.destinations = topology->neighbours.sources;
    return topology;
}

int graph_create(struct comm *parent, int node_count, const int edge_ends[], const int edges[], bool reorder,
                 MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    uint64_t digest = digest_add(0, reorder);
    if (construction_note(&construction, check_graph(parent, node_count, edge_ends, edges))) {
        digest = digest_add_ints(digest, edge_ends, node_count);
        digest = digest_add_ints(digest, edges, graph_edges_before(edge_ends, node_count));
    }
    TRY(construction_agree(&construction, digest, "graph and reorder"));
    int *ranks = reorder ? place_graph(&parent->core, node_count, edge_ends, edges) : NULL;
    struct comm *comm = construction_finish_with_first(&construction, node_count, ranks);
    free(ranks);
    if (comm)
        comm->topology = graph_new(comm->core.rank, node_count, edge_ends, edges);
    return MPI_SUCCESS;
}
