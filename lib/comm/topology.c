/* What the three kinds of topology have in common. */
#include "comm/topology.h"

#include "base/memory.h"

#include <string.h>

struct topology *topology_new(int kind, size_t capacity)
{
    struct topology *topology = allocate_zeroed(1, sizeof *topology + capacity * sizeof(int));
    topology->kind = kind;
    topology->neighbours.cartesian = kind == MPI_CART;
    return topology;
}

int *topology_store(struct topology *topology, const int values[], int count)
{
    int *array = topology->storage + topology->stored;
    topology->stored += (size_t)count;
    if (values && count > 0)
        memcpy(array, values, (size_t)count * sizeof *array);
    return array;
}

static void move_array(int **array, const struct topology *from, struct topology *to)
{
    *array = to->storage + (*array - from->storage);
}

struct topology *topology_duplicate(const struct topology *original)
{
    size_t bytes = sizeof *original + original->stored * sizeof(int);
    struct topology *copy = memcpy(allocate(bytes), original, bytes);
    move_array(&copy->neighbours.sources, original, copy);
    move_array(&copy->neighbours.destinations, original, copy);
    if (copy->kind == MPI_CART) {
        move_array(&copy->grid.dimensions, original, copy);
        move_array(&copy->grid.periodic, original, copy);
    } else if (copy->kind == MPI_GRAPH) {
        move_array(&copy->graph.edge_ends, original, copy);
        move_array(&copy->graph.edges, original, copy);
    } else {
        move_array(&copy->distributed.source_weights, original, copy);
        move_array(&copy->distributed.destination_weights, original, copy);
    }
    return copy;
}

static const char *name_of_kind(int kind)
{
    if (kind == MPI_CART)
        return "a Cartesian";
    return kind == MPI_GRAPH ? "a graph" : "a distributed-graph";
}

int comm_resolve_topology(MPI_Comm handle, int kind, struct comm **comm)
{
    TRY(comm_resolve(handle, comm));
    const struct topology *topology = (*comm)->topology;
    if (!topology || topology->kind != kind)
        return fail(MPI_ERR_TOPOLOGY, "%s topology is needed, but the communicator has %s topology", name_of_kind(kind),
                    topology ? name_of_kind(topology->kind) : "no");
    return MPI_SUCCESS;
}

int check_array(const void *array, int count, const char *name)
{
    if (count < 0)
        return fail(MPI_ERR_ARG, "the length of %s, %d, is negative", name, count);
    if (count > 0 && !array)
        return fail(MPI_ERR_ARG, "%s is NULL, but must hold %d elements", name, count);
    if (count > 0 && (array == MPI_WEIGHTS_EMPTY || array == MPI_UNWEIGHTED))
        return fail(MPI_ERR_ARG, "%s is %s, but must hold %d elements", name,
                    array == MPI_UNWEIGHTED ? "MPI_UNWEIGHTED" : "MPI_WEIGHTS_EMPTY", count);
    return MPI_SUCCESS;
}

int check_topology_rank(int rank, int size)
{
    if (rank < 0 || rank >= size)
        return fail(MPI_ERR_RANK, "rank %d is outside 0..%d", rank, size - 1);
    return MPI_SUCCESS;
}

int placed_rank(const struct comm *comm, int size, const int ranks[])
{
    if (comm->core.rank >= size)
        return MPI_UNDEFINED;
    if (!ranks)
        return comm->core.rank;
    int rank = 0;
    while (ranks[rank] != comm->core.rank)
        rank++;
    return rank;
}

int copy_out(int array[], int room, const char *name, const int values[], int count)
{
    int copied = room < count ? room : count;
    TRY(check_array(array, copied, name));
    if (copied > 0)
        memcpy(array, values, (size_t)copied * sizeof *array);
    return MPI_SUCCESS;
}
