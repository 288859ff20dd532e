#include "bindings/lengths.h"

int count_peers(MPI_Comm comm)
{
    int is_inter = false, count = 0;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS)
        return 0;
    if (is_inter)
        PMPI_Comm_remote_size(comm, &count);
    else
        PMPI_Comm_size(comm, &count);
    return count;
}

int count_sent_blocks(MPI_Comm comm, const void *send_buffer)
{
    return send_buffer == MPI_IN_PLACE ? 0 : count_peers(comm);
}

struct degrees {
    int sources, destinations;
};

static struct degrees degrees_in(MPI_Comm comm)
{
    int topology = MPI_UNDEFINED;
    if (comm != MPI_COMM_NULL)
        PMPI_Topo_test(comm, &topology);

    struct degrees degrees = {0, 0};
    if (topology == MPI_DIST_GRAPH) {
        int is_weighted;
        PMPI_Dist_graph_neighbors_count(comm, &degrees.sources, &degrees.destinations, &is_weighted);
    } else if (topology == MPI_GRAPH) {
        int rank;
        PMPI_Comm_rank(comm, &rank);
        PMPI_Graph_neighbors_count(comm, rank, &degrees.sources);
        degrees.destinations = degrees.sources;
    } else if (topology == MPI_CART) {
        int dimensions;
        PMPI_Cartdim_get(comm, &dimensions);
        degrees.sources = degrees.destinations = 2 * dimensions;
    }
    return degrees;
}

int count_sources(MPI_Comm comm)
{
    return degrees_in(comm).sources;
}

int count_destinations(MPI_Comm comm)
{
    return degrees_in(comm).destinations;
}

int count_at_root(MPI_Comm comm, int root, int count)
{
    int rank;
    if (comm == MPI_COMM_NULL || PMPI_Comm_rank(comm, &rank) != MPI_SUCCESS)
        return 0;
    return rank == root ? count : 0;
}

int count_dimensions(MPI_Comm comm)
{
    int topology = MPI_UNDEFINED, dimensions = 0;
    if (comm != MPI_COMM_NULL)
        PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART)
        PMPI_Cartdim_get(comm, &dimensions);
    return dimensions;
}

MPI_Count count_edges(int nodes, const fortran_integer index[])
{
    return nodes > 0 ? index[nodes - 1] : 0;
}

MPI_Count sum_of(int count, const fortran_integer values[])
{
    MPI_Count sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}
