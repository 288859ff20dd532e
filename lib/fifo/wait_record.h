/* What a thread that has gone to sleep in MPI waits for, as `weft why` reads it from the segment. */
#pragma once

#include "fifo/address.h"

struct wait_records {
    _Atomic uint32_t in_use;
};
