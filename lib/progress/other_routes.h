/* A rank's communicators may lie on several routes (comm/routes.h), and a thread that waits on one must not let the
 * others stall. It drives those that it was the last to use, and runs the rank's code on any that nobody attends. */
#pragma once

#include "endpoint/endpoint.h"

static ALWAYS_INLINE bool has_routes(void)
{
    return atomic_load_explicit(&routes_are_in_use, memory_order_relaxed); /* a hint */
}

/* None of these holds a lock, and `here` may be NULL. The first two return whether anything happened. */
bool other_routes_turn(const struct endpoint *here);
bool other_routes_run_user_code(const struct endpoint *here);

/* Whether one of them has work for this thread that would not ring the doorbell of `here`. */
bool other_routes_are_busy(const struct endpoint *here);
