/* The functions of an argument (arguments.h) for statuses that differ from Weft's. A dialect includes this after it has
 * defined foreign_status, status_in(), status_out() and is_ignored(). */
#pragma once

static ALWAYS_INLINE MPI_Status *Status_results(struct scratch *scratch, const foreign_status foreign[], int count)
{
    if (is_ignored(foreign) || count <= 0) {
        scratch_leave_empty(scratch);
        return MPI_STATUSES_IGNORE;
    }
    MPI_Status *own = scratch_open(scratch, count, sizeof *own);
    for (int i = 0; i < count; i++)
        own[i].MPI_SOURCE = own[i].MPI_ERROR = UNSET;
    return own;
}

static ALWAYS_INLINE MPI_Status *Status_array(struct scratch *scratch, const foreign_status foreign[], int count)
{
    MPI_Status *own = Status_results(scratch, foreign, count);
    for (int i = 0; own && i < count; i++)
        status_in(&own[i], &foreign[i]);
    return own;
}

static ALWAYS_INLINE void Status_store_array(foreign_status foreign[], const MPI_Status own[],
                                             const struct scratch *scratch)
{
    for (size_t i = 0; own && i < scratch->count; i++)
        status_out(&foreign[i], &own[i]);
}
