/* Progress: one turn advances everything that an endpoint has pending. */
#pragma once

#include "endpoint/endpoint.h"

/* With the lock. Runs no code of the user's. Returns whether anything happened. */
bool progress_turn(struct endpoint *endpoint);

/* The same for one who spins: while the network is quiet, most of these turns spare themselves its system call. */
bool progress_quick_turn(struct endpoint *endpoint);

enum { COLD_LANES_PER_QUICK_TURN = 2 * HOT_LANES };

static inline bool quick_turn_skips_lanes(const struct endpoint *endpoint)
{
    return endpoint->lane_count > HOT_LANES + COLD_LANES_PER_QUICK_TURN;
}

/* With the lock, for one who has armed the doorbell: has it rung by freed ring space and by the network too.
 * False if there is work already. */
bool progress_prepare_sleep(struct endpoint *endpoint);
