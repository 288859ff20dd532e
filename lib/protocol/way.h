/* Which way to copy is quicker differs between processors, kernels, sizes and peers. So both are timed, for each peer
 * and size, and the quicker is taken but for a trial now and then. */
#pragma once

#include "endpoint/request.h"
#include "protocol/delivery.h"

/* The receiver's choice, between the kernel's copy from another process and the ring. */
static inline bool way_is_learnt(const struct peer *peer, size_t bytes)
{
    return peer->path == PATH_PROCESS && bytes > EAGER_PIECES_LIMIT;
}

/* For a matched receive whose sender offers its address. */
bool way_is_direct(const struct request *receive);

/* Around a copy for such a receive. The second is due if the first gives other than 0. */
uint64_t way_begin_copy(const struct request *receive);
void way_end_copy(const struct request *receive, uint64_t began, size_t bytes);

/* The sender's choice, between streaming stores and memcpy(), which on some processors also writes whole lines
 * without fetching them. The data ends a packet. */
enum { SMALLEST_FAR_COPY = 2 * KIB };
void way_copy_to_far_ring(struct peer *peer, char *to, const char *from, size_t bytes);
