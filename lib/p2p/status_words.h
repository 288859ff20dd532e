/* The private words of MPI_Status. */
#pragma once

#include "base/abi.h"

#include <string.h>

enum { STATUS_BYTES_WORD = 0, STATUS_CANCELLED_WORD = 2 };

static inline MPI_Count status_bytes(const MPI_Status *status)
{
    MPI_Count bytes;
    memcpy(&bytes, &status->MPI_internal[STATUS_BYTES_WORD], sizeof bytes);
    return bytes;
}

static inline void status_set_bytes(MPI_Status *status, MPI_Count bytes)
{
    memcpy(&status->MPI_internal[STATUS_BYTES_WORD], &bytes, sizeof bytes);
}
