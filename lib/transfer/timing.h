/* Which of two copies is quicker differs between processors, kernels, sizes and peers. So both are timed, for each peer
 * and size, and the quicker is taken but for a trial now and then. All of this needs the endpoint's lock. */
#pragma once

#include "endpoint/request.h"

/* The receiver's choice, between the ring and the kernel's copy from another process. */
enum { SMALLEST_TIMED_RECEIVE = 64 * KIB };

/* For a matched receive. It may make this one a trial. */
bool timing_chooses_kernel(const struct request *receive);

/* Around each copy for a receive. The second is due if the first gives other than 0. */
uint64_t timing_begin_copy(const struct request *receive);
void timing_end_copy(const struct request *receive, uint64_t began, size_t bytes);

/* The sender's choice, between streaming stores and memcpy(), which on some processors also writes whole lines
 * without fetching them. The data ends a packet. */
enum { SMALLEST_FAR_COPY = 2 * KIB };
void copy_to_far_ring(struct peer *peer, char *to, const char *from, size_t bytes);
