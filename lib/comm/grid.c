/* Cartesian topologies. A rank is its coordinates read as a number, with the last dimension as the lowest digit. */
#include "base/digest.h"
#include "base/memory.h"
#include "comm/construction.h"
#include "comm/placement.h"
#include "comm/topology.h"

#include <limits.h>

/* The distance in ranks between neighbours along a dimension. */
static int stride_of(const struct topology *topology, int dimension)
{
    int stride = 1;
    for (int later = dimension + 1; later < topology->grid.dimension_count; later++)
        stride *= topology->grid.dimensions[later];
    return stride;
}

/* Brings a coordinate back onto a periodic dimension. Past the edge of any other it gives MPI_PROC_NULL. */
static int wrap(const struct topology *topology, int dimension, int64_t coordinate)
{
    int length = topology->grid.dimensions[dimension];
    if (topology->grid.periodic[dimension])
        return (int)((coordinate % length + length) % length);
    return coordinate >= 0 && coordinate < length ? (int)coordinate : MPI_PROC_NULL;
}

static int shift_by_stride(const struct topology *topology, int rank, int dimension, int stride, int64_t distance)
{
    int from = rank / stride % topology->grid.dimensions[dimension];
    int to = wrap(topology, dimension, from + distance);
    return to == MPI_PROC_NULL ? MPI_PROC_NULL : rank + (to - from) * stride;
}

int grid_shifted_rank(const struct topology *topology, int rank, int dimension, int64_t distance)
{
    return shift_by_stride(topology, rank, dimension, stride_of(topology, dimension), distance);
}

void grid_coordinates(const struct topology *topology, int rank, int coordinates[])
{
    for (int dimension = topology->grid.dimension_count - 1; dimension >= 0; dimension--) {
        coordinates[dimension] = rank % topology->grid.dimensions[dimension];
        rank /= topology->grid.dimensions[dimension];
    }
}

int grid_rank(const struct topology *topology, const int coordinates[], int *rank)
{
    TRY(check_array(coordinates, topology->grid.dimension_count, "coords"));
    int number = 0;
    for (int dimension = 0; dimension < topology->grid.dimension_count; dimension++) {
        int length = topology->grid.dimensions[dimension];
        int digit = wrap(topology, dimension, coordinates[dimension]);
        if (digit == MPI_PROC_NULL)
            return fail(MPI_ERR_ARG, "coordinate %d is outside 0..%d in dimension %d, which is not periodic",
                        coordinates[dimension], length - 1, dimension);
        number = number * length + digit;
    }
    *rank = number;
    return MPI_SUCCESS;
}

static struct topology *grid_new(int rank, int count, const int dimensions[], const int periodic[])
{
    struct topology *topology = topology_new(MPI_CART, 4 * (size_t)count);
    topology->grid.dimension_count = count;
    topology->grid.dimensions = topology_store(topology, dimensions, count);
    topology->grid.periodic = topology_store(topology, NULL, count);
    topology->neighbours.source_count = 2 * count;
    topology->neighbours.destination_count = topology->neighbours.source_count;
    topology->neighbours.sources = topology_store(topology, NULL, 2 * count);
    topology->neighbours.destinations = topology->neighbours.sources;
    int stride = 1;
    for (int dimension = count - 1; dimension >= 0; dimension--) {
        topology->grid.periodic[dimension] = periodic[dimension] != 0;
        topology->neighbours.sources[2 * dimension] = shift_by_stride(topology, rank, dimension, stride, -1);
        topology->neighbours.sources[2 * dimension + 1] = shift_by_stride(topology, rank, dimension, stride, 1);
        stride *= dimensions[dimension];
    }
    return topology;
}

static int measure_grid(const struct comm *comm, int count, const int dimensions[], const int periodic[], int *size)
{
    if (count < 0 || count > INT_MAX / 2)
        return fail(MPI_ERR_DIMS, "the number of dimensions, %d, is outside 0..%d", count, INT_MAX / 2);
    TRY(check_array(dimensions, count, "dims"));
    TRY(check_array(periodic, count, "periods"));
    double product = 1; /* exact as far as any communicator reaches, and past that it cannot wrap round */
    for (int dimension = 0; dimension < count; dimension++) {
        if (dimensions[dimension] <= 0)
            return fail(MPI_ERR_DIMS, "dimension %d has length %d, but must have at least 1", dimension,
                        dimensions[dimension]);
        product *= dimensions[dimension];
    }
    if (product > comm->core.size)
        return fail(MPI_ERR_ARG, "the grid has %.15g ranks, but the communicator has only %d", product,
                    comm->core.size);
    *size = (int)product;
    return MPI_SUCCESS;
}

int grid_map(const struct comm *comm, int count, const int dimensions[], const int periodic[], int *rank)
{
    int size;
    TRY(measure_grid(comm, count, dimensions, periodic, &size));
    int *ranks = place_grid(&comm->core, size, count, dimensions, periodic);
    *rank = placed_rank(comm, size, ranks);
    free(ranks);
    return MPI_SUCCESS;
}

static uint64_t digest_add_flags(uint64_t digest, const int flags[], int count)
{
    for (int i = 0; i < count; i++)
        digest = digest_add(digest, flags[i] != 0);
    return digest;
}

int grid_create(struct comm *parent, int count, const int dimensions[], const int periodic[], bool reorder,
                MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    int size = 0;
    uint64_t digest = 0;
    if (construction_note(&construction, measure_grid(parent, count, dimensions, periodic, &size)))
        digest = digest_add_flags(digest_add_ints(digest_add(0, reorder), dimensions, count), periodic, count);
    TRY(construction_agree(&construction, digest, "dims, periods and reorder"));
    int *ranks = reorder ? place_grid(&parent->core, size, count, dimensions, periodic) : NULL;
    struct comm *comm = construction_finish_with_first(&construction, size, ranks);
    free(ranks);
    if (comm)
        comm->topology = grid_new(comm->core.rank, count, dimensions, periodic);
    return MPI_SUCCESS;
}

/* The parent's rank that has the coordinates of `rank` in the dimensions that are kept, and the caller's in the rest.
 */
static int rank_in_whole(const struct comm *parent, const int keep[], int rank)
{
    const struct topology *whole = parent->topology;
    int whole_rank = 0;
    int stride = 1;
    for (int dimension = whole->grid.dimension_count - 1; dimension >= 0; dimension--) {
        int length = whole->grid.dimensions[dimension];
        if (keep[dimension]) {
            whole_rank += rank % length * stride;
            rank /= length;
        } else {
            whole_rank += parent->core.rank / stride % length * stride;
        }
        stride *= length;
    }
    return whole_rank;
}

static struct roster *slice_members(const struct comm *parent, const int keep[])
{
    const struct topology *whole = parent->topology;
    int size = 1;
    for (int dimension = 0; dimension < whole->grid.dimension_count; dimension++)
        if (keep[dimension])
            size *= whole->grid.dimensions[dimension];

    address_t *addresses = allocate((size_t)size * sizeof *addresses);
    for (int rank = 0; rank < size; rank++)
        addresses[rank] = parent->core.local->addresses[rank_in_whole(parent, keep, rank)];
    struct roster *members = roster_of(addresses, size);
    free(addresses);
    return members;
}

static struct topology *slice_new(const struct topology *whole, const int keep[], int rank)
{
    int *dimensions = allocate(2 * (size_t)whole->grid.dimension_count * sizeof *dimensions);
    int *periodic = dimensions + whole->grid.dimension_count;
    int count = 0;
    for (int dimension = 0; dimension < whole->grid.dimension_count; dimension++) {
        if (keep[dimension]) {
            dimensions[count] = whole->grid.dimensions[dimension];
            periodic[count++] = whole->grid.periodic[dimension];
        }
    }
    struct topology *slice = grid_new(rank, count, dimensions, periodic);
    free(dimensions);
    return slice;
}

int grid_create_slice(struct comm *parent, const int keep[], MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    int count = parent->topology->grid.dimension_count;
    uint64_t digest = 0;
    if (construction_note(&construction, check_array(keep, count, "remain_dims")))
        digest = digest_add_flags(0, keep, count);
    TRY(construction_agree(&construction, digest, "remain_dims"));
    struct roster *members = slice_members(parent, keep);
    struct comm *comm = construction_finish(&construction, members, NULL);
    roster_release(members);
    comm->topology = slice_new(parent->topology, keep, comm->core.rank);
    return MPI_SUCCESS;
}
