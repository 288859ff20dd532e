/* Fortran on the standard ABI, with a default INTEGER and LOGICAL of 8 bytes. For dialect.h alone. */
#pragma once

#include "bindings/standard_values.h"

typedef int64_t fortran_integer;

typedef struct {
    fortran_integer source, tag, error, internal[LENGTH_OF((MPI_Status){0}.MPI_internal)];
} foreign_status;

static inline void status_in(MPI_Status *own, const foreign_status *foreign)
{
    *own = (MPI_Status){(int)foreign->source, (int)foreign->tag, (int)foreign->error, {0}};
    for (size_t i = 0; i < LENGTH_OF(own->MPI_internal); i++)
        own->MPI_internal[i] = (int)foreign->internal[i];
}

/* It leaves alone what the call did. */
static inline void status_out(foreign_status *foreign, const MPI_Status *own)
{
    if (own->MPI_ERROR != UNSET)
        foreign->error = own->MPI_ERROR;
    if (own->MPI_SOURCE == UNSET)
        return;
    foreign->source = own->MPI_SOURCE;
    foreign->tag = own->MPI_TAG;
    for (size_t i = 0; i < LENGTH_OF(own->MPI_internal); i++)
        foreign->internal[i] = own->MPI_internal[i];
}

static inline bool is_ignored(const void *status)
{
    return IS_SENTINEL(status, status_ignore) || IS_SENTINEL(status, statuses_ignore);
}

#include "bindings/status_arrays.h"
