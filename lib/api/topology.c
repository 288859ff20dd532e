/* The calls on process topologies. */
#include "comm/topology.h"
#include "api/raise.h"

static int get_kind(MPI_Comm handle, int *status)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(status);
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int PMPI_Topo_test(MPI_Comm comm, int *status)
{
    return ON_COMM(comm, get_kind(comm, status));
}

int PMPI_Dims_create(int nnodes, int ndims, int dims[])
{
    return ON_SELF(dimensions_choose(nnodes, ndims, dims));
}

static int create_grid(MPI_Comm handle, int ndims, const int dims[], const int periods[], int reorder,
                       MPI_Comm *comm_cart)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return grid_create(comm, ndims, dims, periods, reorder, comm_cart);
}

int PMPI_Cart_create(MPI_Comm comm_old, int ndims, const int dims[], const int periods[], int reorder,
                     MPI_Comm *comm_cart)
{
    return ON_COMM(comm_old, BLOCKING(create_grid(comm_old, ndims, dims, periods, reorder, comm_cart)));
}

static int create_slice(MPI_Comm handle, const int remain_dims[], MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_CART, &comm));
    return grid_create_slice(comm, remain_dims, newcomm);
}

int PMPI_Cart_sub(MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(create_slice(comm, remain_dims, newcomm)));
}

static int map_grid(MPI_Comm handle, int ndims, const int dims[], const int periods[], int *newrank)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    REQUIRE_POINTER(newrank);
    return grid_map(comm, ndims, dims, periods, newrank);
}

int PMPI_Cart_map(MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    return ON_COMM(comm, map_grid(comm, ndims, dims, periods, newrank));
}

static int count_dimensions(MPI_Comm handle, int *ndims)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_CART, &comm));
    REQUIRE_POINTER(ndims);
    *ndims = comm->topology->grid.dimension_count;
    return MPI_SUCCESS;
}

int PMPI_Cartdim_get(MPI_Comm comm, int *ndims)
{
    return ON_COMM(comm, count_dimensions(comm, ndims));
}

static int write_coordinates(const struct comm *comm, int rank, int maxdims, int coords[])
{
    int count = comm->topology->grid.dimension_count;
    if (maxdims < count)
        return fail(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims, count);
    TRY(check_array(coords, count, "coords"));
    grid_coordinates(comm->topology, rank, coords);
    return MPI_SUCCESS;
}

static int get_grid(MPI_Comm handle, int maxdims, int dims[], int periods[], int coords[])
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_CART, &comm));
    const struct topology *topology = comm->topology;
    TRY(write_coordinates(comm, comm->core.rank, maxdims, coords));
    TRY(copy_out(dims, maxdims, "dims", topology->grid.dimensions, topology->grid.dimension_count));
    return copy_out(periods, maxdims, "periods", topology->grid.periodic, topology->grid.dimension_count);
}

int PMPI_Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[])
{
    return ON_COMM(comm, get_grid(comm, maxdims, dims, periods, coords));
}

static int get_coordinates(MPI_Comm handle, int rank, int maxdims, int coords[])
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_CART, &comm));
    TRY(check_topology_rank(rank, comm->core.size));
    return write_coordinates(comm, rank, maxdims, coords);
}

int PMPI_Cart_coords(MPI_Comm comm, int rank, int maxdims, int coords[])
{
    return ON_COMM(comm, get_coordinates(comm, rank, maxdims, coords));
}

static int get_grid_rank(MPI_Comm handle, const int coords[], int *rank)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_CART, &comm));
    REQUIRE_POINTER(rank);
    return grid_rank(comm->topology, coords, rank);
}

int PMPI_Cart_rank(MPI_Comm comm, const int coords[], int *rank)
{
    return ON_COMM(comm, get_grid_rank(comm, coords, rank));
}

static int shift(MPI_Comm handle, int direction, int64_t distance, int *rank_source, int *rank_dest)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_CART, &comm));
    REQUIRE_POINTER(rank_source);
    REQUIRE_POINTER(rank_dest);
    int count = comm->topology->grid.dimension_count;
    if (count == 0)
        return fail(MPI_ERR_TOPOLOGY, "the grid has no dimensions, so there is none to shift along");
    if (direction < 0 || direction >= count)
        return fail(MPI_ERR_ARG, "direction %d is outside the grid's 0..%d", direction, count - 1);
    *rank_source = grid_shifted_rank(comm->topology, comm->core.rank, direction, -distance);
    *rank_dest = grid_shifted_rank(comm->topology, comm->core.rank, direction, distance);
    return MPI_SUCCESS;
}

int PMPI_Cart_shift(MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    return ON_COMM(comm, shift(comm, direction, disp, rank_source, rank_dest));
}

static int create_graph(MPI_Comm handle, int nnodes, const int indx[], const int edges[], int reorder,
                        MPI_Comm *comm_graph)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return graph_create(comm, nnodes, indx, edges, reorder, comm_graph);
}

int PMPI_Graph_create(MPI_Comm comm_old, int nnodes, const int indx[], const int edges[], int reorder,
                      MPI_Comm *comm_graph)
{
    return ON_COMM(comm_old, BLOCKING(create_graph(comm_old, nnodes, indx, edges, reorder, comm_graph)));
}

static int map_graph(MPI_Comm handle, int nnodes, const int indx[], const int edges[], int *newrank)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    REQUIRE_POINTER(newrank);
    return graph_map(comm, nnodes, indx, edges, newrank);
}

int PMPI_Graph_map(MPI_Comm comm, int nnodes, const int indx[], const int edges[], int *newrank)
{
    return ON_COMM(comm, map_graph(comm, nnodes, indx, edges, newrank));
}

static int measure_graph(MPI_Comm handle, int *nnodes, int *nedges)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_GRAPH, &comm));
    REQUIRE_POINTER(nnodes);
    REQUIRE_POINTER(nedges);
    *nnodes = comm->topology->graph.node_count;
    *nedges = graph_edges_before(comm->topology->graph.edge_ends, comm->topology->graph.node_count);
    return MPI_SUCCESS;
}

int PMPI_Graphdims_get(MPI_Comm comm, int *nnodes, int *nedges)
{
    return ON_COMM(comm, measure_graph(comm, nnodes, nedges));
}

static int get_graph(MPI_Comm handle, int maxindex, int maxedges, int indx[], int edges[])
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_GRAPH, &comm));
    const int *edge_ends = comm->topology->graph.edge_ends;
    int node_count = comm->topology->graph.node_count;
    TRY(copy_out(indx, maxindex, "index", edge_ends, node_count));
    return copy_out(edges, maxedges, "edges", comm->topology->graph.edges, graph_edges_before(edge_ends, node_count));
}

int PMPI_Graph_get(MPI_Comm comm, int maxindex, int maxedges, int indx[], int edges[])
{
    return ON_COMM(comm, get_graph(comm, maxindex, maxedges, indx, edges));
}

static int find_neighbours(MPI_Comm handle, int rank, struct adjacency *neighbours)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_GRAPH, &comm));
    TRY(check_topology_rank(rank, comm->core.size));
    const struct topology *topology = comm->topology;
    int first = graph_edges_before(topology->graph.edge_ends, rank);
    *neighbours =
        (struct adjacency){topology->graph.edge_ends[rank] - first, topology->graph.edges + first, MPI_UNWEIGHTED};
    return MPI_SUCCESS;
}

static int count_neighbours(MPI_Comm comm, int rank, int *nneighbors)
{
    struct adjacency found;
    TRY(find_neighbours(comm, rank, &found));
    REQUIRE_POINTER(nneighbors);
    *nneighbors = found.count;
    return MPI_SUCCESS;
}

int PMPI_Graph_neighbors_count(MPI_Comm comm, int rank, int *nneighbors)
{
    return ON_COMM(comm, count_neighbours(comm, rank, nneighbors));
}

static int get_neighbours(MPI_Comm comm, int rank, int maxneighbors, int neighbors[])
{
    struct adjacency found;
    TRY(find_neighbours(comm, rank, &found));
    return copy_out(neighbors, maxneighbors, "neighbors", found.ranks, found.count);
}

int PMPI_Graph_neighbors(MPI_Comm comm, int rank, int maxneighbors, int neighbors[])
{
    return ON_COMM(comm, get_neighbours(comm, rank, maxneighbors, neighbors));
}

static int create_distributed(MPI_Comm handle, struct edge_list edges, MPI_Info info, MPI_Comm *comm_dist_graph)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return distributed_graph_create(comm, edges, info, comm_dist_graph);
}

int PMPI_Dist_graph_create(MPI_Comm comm_old, int n, const int sources[], const int degrees[], const int destinations[],
                           const int *weights, MPI_Info info, int reorder UNUSED, MPI_Comm *comm_dist_graph)
{
    struct edge_list edges = {n, sources, degrees, destinations, weights};
    return ON_COMM(comm_old, BLOCKING(create_distributed(comm_old, edges, info, comm_dist_graph)));
}

static int create_adjacent(MPI_Comm handle, struct adjacency in, struct adjacency out, MPI_Info info,
                           MPI_Comm *comm_dist_graph)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return distributed_graph_create_adjacent(comm, in, out, info, comm_dist_graph);
}

int PMPI_Dist_graph_create_adjacent(MPI_Comm comm_old, int indegree, const int sources[], const int *sourceweights,
                                    int outdegree, const int destinations[], const int *destweights, MPI_Info info,
                                    int reorder UNUSED, MPI_Comm *comm_dist_graph)
{
    struct adjacency in = {indegree, sources, sourceweights};
    struct adjacency out = {outdegree, destinations, destweights};
    return ON_COMM(comm_old, BLOCKING(create_adjacent(comm_old, in, out, info, comm_dist_graph)));
}

static int get_degrees(MPI_Comm handle, int *indegree, int *outdegree, int *weighted)
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_DIST_GRAPH, &comm));
    REQUIRE_POINTER(indegree);
    REQUIRE_POINTER(outdegree);
    REQUIRE_POINTER(weighted);
    *indegree = comm->topology->neighbours.source_count;
    *outdegree = comm->topology->neighbours.destination_count;
    *weighted = comm->topology->distributed.weighted;
    return MPI_SUCCESS;
}

int PMPI_Dist_graph_neighbors_count(MPI_Comm comm, int *indegree, int *outdegree, int *weighted)
{
    return ON_COMM(comm, get_degrees(comm, indegree, outdegree, weighted));
}

static int get_own_neighbours(MPI_Comm handle, int maxindegree, int sources[], int sourceweights[], int maxoutdegree,
                              int destinations[], int destweights[])
{
    struct comm *comm;
    TRY(comm_resolve_topology(handle, MPI_DIST_GRAPH, &comm));
    const struct topology *graph = comm->topology;
    int in = graph->neighbours.source_count;
    int out = graph->neighbours.destination_count;
    TRY(copy_out(sources, maxindegree, "sources", graph->neighbours.sources, in));
    TRY(copy_out(destinations, maxoutdegree, "destinations", graph->neighbours.destinations, out));
    if (graph->distributed.weighted && sourceweights != MPI_UNWEIGHTED)
        TRY(copy_out(sourceweights, maxindegree, "sourceweights", graph->distributed.source_weights, in));
    if (graph->distributed.weighted && destweights != MPI_UNWEIGHTED)
        TRY(copy_out(destweights, maxoutdegree, "destweights", graph->distributed.destination_weights, out));
    return MPI_SUCCESS;
}

int PMPI_Dist_graph_neighbors(MPI_Comm comm, int maxindegree, int sources[], int *sourceweights, int maxoutdegree,
                              int destinations[], int *destweights)
{
    return ON_COMM(
        comm, get_own_neighbours(comm, maxindegree, sources, sourceweights, maxoutdegree, destinations, destweights));
}
