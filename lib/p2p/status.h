/* Filling a status. */
#pragma once

#include "endpoint/request.h"
#include "p2p/status_words.h"

/* Leaves MPI_ERROR alone, as the standard asks of calls that report one operation. */
static ALWAYS_INLINE void status_fill(MPI_Status *status, const struct outcome *outcome)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = outcome->source;
    status->MPI_TAG = outcome->tag;
    status_set_bytes(status, (MPI_Count)outcome->bytes);
    status->MPI_internal[STATUS_CANCELLED_WORD] = outcome->cancelled;
}

/* What a null or inactive request reports. */
static inline void status_set_empty(MPI_Status *status)
{
    status_fill(status, &EMPTY_OUTCOME);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}
