/* WEFT_CHECK: before a blocking collective, the ranks compare their calls. That also makes it wait for them all. */
#pragma once

#include "coll/call.h"

COLD int compare_collective(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours);
