/* Which is the quicker way from another process, the kernel's copy or the ring, differs between processors, sizes and
 * senders. So a receiver times both, for each peer and size, and takes the quicker but for a trial now and then. */
#pragma once

#include "endpoint/request.h"
#include "protocol/delivery.h"

static inline bool way_is_learnt(const struct peer *peer, size_t bytes)
{
    return peer->path == PATH_PROCESS && bytes > EAGER_PIECES_LIMIT;
}

/* For a matched receive whose sender offers its address. */
bool way_is_direct(const struct request *receive);

/* Before a receive of a large message completes. */
void way_note_end(const struct request *receive);
