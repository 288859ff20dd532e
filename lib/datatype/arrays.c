/* Subarrays and distributed arrays. Both are built a dimension at a time, from the one that varies fastest: each takes
 * its share of the slices of the one before, and has the extent of all of them. */
#include "datatype/constructors.h"
#include "datatype/derive.h"

#include <inttypes.h>

/* Makes the type of one dimension out of `slice`. */
typedef int dimension_builder(const void *given, int dimension, struct datatype *slice, struct datatype **made);

static int build_dimensions(const void *given, int ndims, int order, dimension_builder *build, MPI_Datatype oldtype,
                            struct datatype **made)
{
    struct datatype *slice;
    TRY(datatype_resolve(oldtype, &slice));
    datatype_retain(slice);
    for (int i = 0; i < ndims; i++) {
        struct datatype *wider;
        int code = build(given, order == MPI_ORDER_C ? ndims - 1 - i : i, slice, &wider);
        datatype_release(slice);
        TRY(code);
        slice = wider;
    }
    *made = slice;
    return MPI_SUCCESS;
}

static int check_shape(int ndims, int order)
{
    if (ndims < 1)
        return fail(MPI_ERR_ARG, "ndims is %d, but an array has at least 1 dimension", ndims);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return fail(MPI_ERR_ARG, "the order %d is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order);
    return MPI_SUCCESS;
}

/* Once this has passed, no displacement inside the dimension overflows. */
static int bounds_of_dimension(const struct datatype *slice, int dimension, MPI_Count size, struct bounds *bounds)
{
    if (size < 0)
        return fail(MPI_ERR_ARG, "the size %" PRId64 " of dimension %d is negative", size, dimension);
    bounds->lb = 0;
    return datatype_scale(slice, size, "array size", &bounds->extent);
}

static int build_subarray_dimension(const void *arguments, int dimension, struct datatype *slice,
                                    struct datatype **made)
{
    const struct subarray *given = arguments;
    MPI_Count size = number_at(given->sizes, dimension), subsize = number_at(given->subsizes, dimension);
    MPI_Count start = number_at(given->starts, dimension);
    struct bounds bounds;
    TRY(bounds_of_dimension(slice, dimension, size, &bounds));
    if (subsize < 0 || subsize > size)
        return fail(MPI_ERR_ARG, "the subsize %" PRId64 " of dimension %d is outside 0..%" PRId64, subsize, dimension,
                    size);
    if (start < 0 || start > size - subsize)
        return fail(MPI_ERR_ARG, "the start %" PRId64 " of dimension %d is outside 0..%" PRId64, start, dimension,
                    size - subsize);
    return datatype_derive_block((struct block){start * slice->extent, subsize, slice}, &bounds, made);
}

int construct_subarray(struct subarray given, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *type;
    TRY(check_shape(given.ndims, given.order));
    TRY(require_argument(given.sizes.values, "array_of_sizes"));
    TRY(require_argument(given.subsizes.values, "array_of_subsizes"));
    TRY(require_argument(given.starts.values, "array_of_starts"));
    REQUIRE_POINTER(newtype);
    TRY(build_dimensions(&given, given.ndims, given.order, build_subarray_dimension, oldtype, &type));
    contents_begin(type, MPI_COMBINER_SUBARRAY, 1, &oldtype);
    contents_add(type, INTS(&given.ndims), 1);
    contents_add(type, given.sizes, given.ndims);
    contents_add(type, given.subsizes, given.ndims);
    contents_add(type, given.starts, given.ndims);
    contents_add(type, INTS(&given.order), 1);
    *newtype = type->handle;
    return MPI_SUCCESS;
}

static int check_grid(const struct darray *given)
{
    if (given->size < 1)
        return fail(MPI_ERR_ARG, "the size %d of the process group is below 1", given->size);
    if (given->rank < 0 || given->rank >= given->size)
        return fail(MPI_ERR_RANK, "the rank %d is outside 0..%d", given->rank, given->size - 1);
    double processes = 1; /* exact as far as it could equal the size */
    for (int dimension = 0; dimension < given->ndims; dimension++) {
        if (given->psizes[dimension] < 1)
            return fail(MPI_ERR_ARG, "dimension %d of the process grid has size %d, which is below 1", dimension,
                        given->psizes[dimension]);
        processes *= given->psizes[dimension];
    }
    if (processes != given->size)
        return fail(MPI_ERR_ARG, "the process grid holds %.0f processes, but the size is %d", processes, given->size);
    return MPI_SUCCESS;
}

/* The grid is in row-major order, whatever the array's. */
static int grid_coordinate(const struct darray *given, int dimension)
{
    int rank = given->rank;
    for (int later = dimension + 1; later < given->ndims; later++)
        rank /= given->psizes[later];
    return rank % given->psizes[dimension];
}

/* Every distribution deals blocks of some length round the processes. */
static int dealt_length(const struct darray *given, int dimension, MPI_Count size, MPI_Count *length)
{
    int distribution = given->distribs[dimension], argument = given->dargs[dimension];
    int processes = given->psizes[dimension];
    MPI_Count even_share = size > 0 ? (size - 1) / processes + 1 : 1;
    if (distribution == MPI_DISTRIBUTE_NONE) {
        if (processes != 1)
            return fail(MPI_ERR_ARG, "dimension %d is MPI_DISTRIBUTE_NONE, so it takes 1 process, not %d", dimension,
                        processes);
        *length = even_share;
        return MPI_SUCCESS;
    }
    if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
        return fail(MPI_ERR_ARG, "the distribution %d of dimension %d is not MPI_DISTRIBUTE_BLOCK, _CYCLIC or _NONE",
                    distribution, dimension);
    MPI_Count least = distribution == MPI_DISTRIBUTE_BLOCK ? even_share : 1;
    *length = argument;
    if (argument == MPI_DISTRIBUTE_DFLT_DARG)
        *length = least;
    else if (argument == DARG_OF_19)
        *length = -DARG_OF_19;
    if (*length < least)
        return fail(MPI_ERR_ARG, "the distribution argument %d of dimension %d is below %" PRId64, argument, dimension,
                    least);
    return MPI_SUCCESS;
}

static int build_darray_dimension(const void *arguments, int dimension, struct datatype *slice, struct datatype **made)
{
    const struct darray *given = arguments;
    MPI_Count size = number_at(given->gsizes, dimension), length;
    struct bounds bounds;
    TRY(bounds_of_dimension(slice, dimension, size, &bounds));
    TRY(dealt_length(given, dimension, size, &length));

    MPI_Count processes = given->psizes[dimension], coordinate = grid_coordinate(given, dimension);
    MPI_Count whole_blocks = size / length, rest = size % length;
    struct block first = {.length = length, .type = slice};
    struct definition own = {.block_count = 1, .blocks = &first};
    if (whole_blocks > coordinate) {
        own.repeats = (whole_blocks - coordinate - 1) / processes + 1;
        first.displacement = coordinate * length * slice->extent;
    }
    if (own.repeats > 1)
        own.stride = processes * length * slice->extent;
    if (rest == 0 || whole_blocks % processes != coordinate)
        return datatype_derive(own, &bounds, made);

    struct block with_rest[] = {{.length = 1}, {(size - rest) * slice->extent, rest, slice}};
    TRY(datatype_derive(own, NULL, &with_rest[0].type));
    int code = datatype_derive((struct definition){.repeats = 1, .block_count = 2, .blocks = with_rest}, &bounds, made);
    datatype_release(with_rest[0].type);
    return code;
}

int construct_darray(struct darray given, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *type;
    TRY(check_shape(given.ndims, given.order));
    TRY(require_argument(given.gsizes.values, "array_of_gsizes"));
    TRY(require_argument(given.distribs, "array_of_distribs"));
    TRY(require_argument(given.dargs, "array_of_dargs"));
    TRY(require_argument(given.psizes, "array_of_psizes"));
    REQUIRE_POINTER(newtype);
    TRY(check_grid(&given));
    TRY(build_dimensions(&given, given.ndims, given.order, build_darray_dimension, oldtype, &type));
    contents_begin(type, MPI_COMBINER_DARRAY, 1, &oldtype);
    contents_add(type, INTS(((int[]){given.size, given.rank, given.ndims})), 3);
    contents_add(type, given.gsizes, given.ndims);
    contents_add(type, INTS(given.distribs), given.ndims);
    contents_add(type, INTS(given.dargs), given.ndims);
    contents_add(type, INTS(given.psizes), given.ndims);
    contents_add(type, INTS(&given.order), 1);
    *newtype = type->handle;
    return MPI_SUCCESS;
}
