/* Converts between bytes of a stream and entries of its type map. Both directions descend the definition, skipping
 * whole elements and blocks by arithmetic. */
#include "datatype/datatype.h"

#include <inttypes.h>

enum unit { BYTES, ENTRIES };

static MPI_Count measure(const struct datatype *type, enum unit unit)
{
    return unit == BYTES ? type->size : type->elements;
}

/* Takes as many whole units of `each` as there are from *amount. */
static MPI_Count take_whole(MPI_Count *amount, MPI_Count each)
{
    MPI_Count whole = *amount / each;
    *amount %= each;
    return whole;
}

/* The amount is less than one element. */
static MPI_Count convert_part(const struct datatype *type, MPI_Count amount, enum unit from, enum unit to)
{
    MPI_Count converted = 0;
    while (amount > 0) {
        const struct definition *definition = &type->definition;
        if (definition->block_count == 0)
            return MPI_UNDEFINED;
        MPI_Count whole_repeats = take_whole(&amount, measure(type, from) / definition->repeats);
        converted += whole_repeats * (measure(type, to) / definition->repeats);
        const struct block *block = definition->blocks;
        for (; amount >= block->length * measure(block->type, from); block++) {
            amount -= block->length * measure(block->type, from);
            converted += block->length * measure(block->type, to);
        }
        type = block->type;
        converted += take_whole(&amount, measure(type, from)) * measure(type, to);
    }
    return converted;
}

MPI_Count datatype_elements_in(const struct datatype *type, MPI_Count bytes)
{
    if (type->size == 0)
        return 0;
    MPI_Count whole = take_whole(&bytes, type->size);
    MPI_Count part = convert_part(type, bytes, BYTES, ENTRIES);
    return part == MPI_UNDEFINED ? MPI_UNDEFINED : whole * type->elements + part;
}

int datatype_bytes_of_elements(const struct datatype *type, MPI_Count elements, MPI_Count *bytes)
{
    TRY(require_count(elements));
    *bytes = 0;
    if (type->size == 0)
        return MPI_SUCCESS;
    MPI_Count rest = elements;
    MPI_Count whole = take_whole(&rest, type->elements);
    if (__builtin_mul_overflow(whole, type->size, bytes) ||
        __builtin_add_overflow(*bytes, convert_part(type, rest, ENTRIES, BYTES), bytes))
        return fail(MPI_ERR_COUNT, "the count %" PRId64 " overflows the limit of %" PRId64 " bytes", elements,
                    INT64_MAX);
    return MPI_SUCCESS;
}
