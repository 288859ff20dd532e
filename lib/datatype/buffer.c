/* Checks of a buffer's arguments, and the memory that it covers. */
#include "datatype/buffer.h"

#include <inttypes.h>

/* False if the span overflows. The count is positive. */
static bool span_of(const struct datatype *type, MPI_Count count, MPI_Count *lowest, MPI_Count *bytes)
{
    MPI_Count last_element;
    if (__builtin_mul_overflow(count - 1, type->extent, &last_element))
        return false;
    MPI_Count high = type->true_lb + type->true_extent;
    *lowest = type->true_lb;
    MPI_Count *growing_end = last_element < 0 ? lowest : &high;
    if (__builtin_add_overflow(*growing_end, last_element, growing_end))
        return false;
    return !__builtin_sub_overflow(high, *lowest, bytes);
}

static bool overflows(const struct datatype *type, MPI_Count count)
{
    MPI_Count product, lowest, bytes;
    return __builtin_mul_overflow(count, type->size, &product) ||
           __builtin_mul_overflow(count, type->extent, &product) || !span_of(type, count, &lowest, &bytes);
}

int buffer_check_count(MPI_Count count, const struct datatype *type)
{
    TRY(require_count(count));
    if (count > 0 && overflows(type, count))
        return fail(MPI_ERR_COUNT,
                    "the count %" PRId64 " of a datatype with size %" PRId64 " and extent %" PRId64
                    " overflows the limit of %" PRId64 " bytes",
                    count, type->size, type->extent, INT64_MAX);
    return MPI_SUCCESS;
}

int buffer_resolve_any(const void *base, MPI_Count count, MPI_Datatype handle, struct buffer *buffer)
{
    struct datatype *type;
    if (count == 0 && handle == MPI_DATATYPE_NULL) /* a common way to write an empty message */
        handle = MPI_BYTE;
    TRY(datatype_resolve_committed(handle, &type));
    TRY(buffer_check_count(count, type));
    if (count > 0 && type->size > 0) {
        if (base == MPI_IN_PLACE)
            return fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
        if (base == MPI_BOTTOM && type->true_lb == 0) /* with any other type, the displacements may be addresses */
            return fail(MPI_ERR_BUFFER, "the buffer is NULL, but its count is %" PRId64, count);
    }
    *buffer = (struct buffer){(void *)base, count, type};
    return MPI_SUCCESS;
}

void buffer_span(const struct buffer *buffer, MPI_Count *lowest, size_t *bytes)
{
    MPI_Count span = 0;
    *lowest = 0;
    if (buffer_bytes(buffer) > 0 && !span_of(buffer->type, buffer->count, lowest, &span))
        span = INT64_MAX; /* more than can be allocated or fits a window */
    *bytes = (size_t)span;
}
