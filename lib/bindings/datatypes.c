#include "bindings/datatypes.h"

#include "base/error.h"

#include <stdio.h>

/* An array's integers end in its order. Before that, a darray has its distributions, their arguments and its grid. */
static int convert_contents(MPI_Datatype type, int integers[])
{
    MPI_Count count, others;
    int combiner;
    TRY(PMPI_Type_get_envelope_c(type, &count, &others, &others, &others, &combiner));
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return MPI_SUCCESS;
    int *order = &integers[count - 1];
    *order = order_out(*order);
    if (combiner == MPI_COMBINER_SUBARRAY)
        return MPI_SUCCESS;

    ptrdiff_t dimensions = integers[2];
    int *distributions = order - 3 * dimensions, *arguments = order - 2 * dimensions;
    for (ptrdiff_t i = 0; i < dimensions; i++) {
        distributions[i] = distribution_out(distributions[i]);
        arguments[i] = darg_out(arguments[i]);
    }
    return MPI_SUCCESS;
}

int get_contents(MPI_Datatype type, int most_integers, int most_addresses, int most_types, int integers[],
                 MPI_Aint addresses[], MPI_Datatype types[])
{
    TRY(MPI_Type_get_contents(type, most_integers, most_addresses, most_types, integers, addresses, types));
    return convert_contents(type, integers);
}

int get_contents_c(MPI_Datatype type, MPI_Count most_integers, MPI_Count most_addresses, MPI_Count most_counts,
                   MPI_Count most_types, int integers[], MPI_Aint addresses[], MPI_Count counts[], MPI_Datatype types[])
{
    TRY(MPI_Type_get_contents_c(type, most_integers, most_addresses, most_counts, most_types, integers, addresses,
                                counts, types));
    return convert_contents(type, integers);
}

static bool is_marker(MPI_Datatype type)
{
    return type == MARKER_LB || type == MARKER_UB;
}

int get_type_name(MPI_Datatype type, char *name, int *length)
{
    if (!is_marker(type))
        return MPI_Type_get_name(type, name, length);
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", type == MARKER_LB ? "MPI_LB" : "MPI_UB");
    return MPI_SUCCESS;
}

static bool has_marker(int count, const MPI_Datatype types[])
{
    for (int i = 0; i < count; i++)
        if (is_marker(types[i]))
            return true;
    return false;
}

/* A bound that no marker gave is the struct's own. */
static int resize_to_markers(MPI_Datatype unmarked, MPI_Aint lower, MPI_Aint upper, MPI_Datatype *made)
{
    MPI_Aint own_lower, own_extent;
    TRY(PMPI_Type_get_extent(unmarked, &own_lower, &own_extent));
    if (lower == INTPTR_MAX)
        lower = own_lower;
    if (upper == INTPTR_MIN)
        upper = own_lower + own_extent;
    return MPI_Type_create_resized(unmarked, lower, upper - lower, made);
}

int create_struct(int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype types[],
                  MPI_Datatype *made)
{
    if (!types || !displacements || !has_marker(count, types))
        return MPI_Type_create_struct(count, lengths, displacements, types, made);

    MPI_Datatype nothing, unmarked;
    TRY(PMPI_Type_contiguous(0, MPI_BYTE, &nothing));
    MPI_Aint lower = INTPTR_MAX, upper = INTPTR_MIN;
    for (int i = 0; i < count; i++) {
        if (types[i] == MARKER_LB && displacements[i] < lower)
            lower = displacements[i];
        if (types[i] == MARKER_UB && displacements[i] > upper)
            upper = displacements[i];
        if (is_marker(types[i]))
            types[i] = nothing;
    }
    int code = MPI_Type_create_struct(count, lengths, displacements, types, &unmarked);
    PMPI_Type_free(&nothing);
    TRY(code);
    code = resize_to_markers(unmarked, lower, upper, made);
    PMPI_Type_free(&unmarked);
    return code;
}

int get_extent(MPI_Datatype type, MPI_Aint *extent)
{
    MPI_Aint lower;
    return MPI_Type_get_extent(type, &lower, extent);
}

int get_lower_bound(MPI_Datatype type, MPI_Aint *bound)
{
    MPI_Aint extent;
    return MPI_Type_get_extent(type, bound, &extent);
}

int get_upper_bound(MPI_Datatype type, MPI_Aint *bound)
{
    MPI_Aint lower;
    TRY(MPI_Type_get_extent(type, &lower, bound));
    *bound += lower;
    return MPI_SUCCESS;
}
