/* A rank's communicators may lie on several endpoints. A thread that waits on one also drives the others that it was
 * the last to use, since nobody else may be there to do it. It leaves alone those that another thread uses. */
#pragma once

#include "endpoint/endpoint.h"

/* Without a lock. Returns whether anything happened. */
bool siblings_turn(const struct endpoint *here);

/* Whether one of them has work that would not ring the doorbell of `here`. */
bool siblings_are_busy(const struct endpoint *here);

static ALWAYS_INLINE bool has_siblings(void)
{
    return atomic_load_explicit(&routes_are_in_use, memory_order_relaxed); /* a hint */
}
