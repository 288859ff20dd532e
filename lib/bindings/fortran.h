/* The conversions of numbers and addresses that Fortran needs in every dialect. */
#pragma once

#include "bindings/dialect.h"

static inline void *fortran_buffer_in(void *buffer)
{
    if (IS_SENTINEL(buffer, bottom))
        return MPI_BOTTOM;
    if (IS_SENTINEL(buffer, in_place))
        return MPI_IN_PLACE;
    return buffer;
}

static inline void *fortran_memory_in(void *memory)
{
    return IS_SENTINEL(memory, buffer_automatic) ? MPI_BUFFER_AUTOMATIC : fortran_buffer_in(memory);
}

static inline void *fortran_buffer_out(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? F08_SENTINEL(buffer_automatic) : buffer;
}

static inline int *weights_in(void *weights)
{
    if (IS_SENTINEL(weights, unweighted))
        return MPI_UNWEIGHTED;
    if (IS_SENTINEL(weights, weights_empty))
        return MPI_WEIGHTS_EMPTY;
    return weights;
}

static inline int *errcodes_in(void *codes)
{
    return IS_SENTINEL(codes, errcodes_ignore) ? MPI_ERRCODES_IGNORE : codes;
}

static inline int index_in(int index)
{
    return index - 1;
}

static inline int index_out(int index)
{
    return index == MPI_UNDEFINED ? index : index + 1;
}

static inline MPI_Aint old_aint_in(fortran_integer address)
{
    return address;
}

static inline fortran_integer old_aint_out(MPI_Aint address)
{
    return (fortran_integer)address;
}

static inline void *state_in(MPI_Aint state)
{
    return (void *)state;
}

static inline void *old_state_in(fortran_integer state)
{
    return (void *)(intptr_t)state;
}

/* Every dialect's two statuses in Fortran are alike. */
static inline void copy_fortran_status(const foreign_status *from, foreign_status *to, fortran_integer *ierror)
{
    *to = *from;
    if (ierror)
        *ierror = MPI_SUCCESS;
}
