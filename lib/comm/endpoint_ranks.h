/* The exchange in which the processes of a communicator say how many endpoints each brings, or that one must refuse. */
#pragma once

#include "comm/comm.h"

struct endpoint_ranks {
    struct roster *roster; /* by the parent's rank, then by endpoint index; the caller releases it */
    uint64_t context;
    int first_rank;           /* of our endpoint 0 */
    int earlier_on_our_cores; /* endpoints of lower rank whose processes may use the same processors as ours */
};

/* Collective, and makes endpoints 0 to count - 1. `own_error` is what the caller found wrong with its arguments. */
int endpoint_ranks_assign(struct comm *parent, int count, int own_error, struct endpoint_ranks *ranks);

/* Collective. Fails on every process if `own_error` is one on any. */
int endpoint_ranks_agree(struct comm *parent, int own_error);
