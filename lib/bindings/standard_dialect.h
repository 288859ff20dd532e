/* Fortran on the standard ABI: only handles and the special addresses need converting. For dialect.h alone. */
#pragma once

#include "bindings/standard_values.h"

typedef int fortran_integer;
typedef MPI_Status foreign_status;

static inline void status_in(MPI_Status *own, const foreign_status *foreign)
{
    *own = *foreign;
}

static inline void status_out(foreign_status *foreign, const MPI_Status *own)
{
    *foreign = *own;
}

/* The call works on the caller's own statuses. */
static ALWAYS_INLINE MPI_Status *Status_array(struct scratch *scratch, foreign_status *foreign, int count UNUSED)
{
    scratch_leave_empty(scratch);
    if (IS_SENTINEL(foreign, status_ignore) || IS_SENTINEL(foreign, statuses_ignore))
        return MPI_STATUSES_IGNORE;
    return foreign;
}

static ALWAYS_INLINE MPI_Status *Status_results(struct scratch *scratch, foreign_status *foreign, int count)
{
    return Status_array(scratch, foreign, count);
}

static ALWAYS_INLINE void Status_store_array(foreign_status *foreign UNUSED, const MPI_Status *own UNUSED,
                                             const struct scratch *scratch UNUSED)
{
}
