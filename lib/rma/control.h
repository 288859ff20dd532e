/* What the ranks of a node share about one rank of a window, whatever the window's flavour. Zeroed, it is idle. */
#pragma once

#include "fifo/process_lock.h"

struct control {
    /* The rank's window lock; see lock.c. */
    alignas(CACHE_LINE) _Atomic uint64_t requests;
    _Atomic uint64_t releases;
    _Atomic uint32_t gate;
    _Atomic uint32_t waiting_on_node;
    _Atomic uint32_t waiting_off_node; /* origins on other nodes, which the rank's endpoint queues */

    /* Accumulates at the rank; see atomic.h. */
    alignas(CACHE_LINE) _Atomic int32_t guard;
    _Atomic bool guarded_only;
    struct attachments
        *attachments; /* of a dynamic window: under the guard, and an address in the rank's own process */

    /* The rank as an origin. Only it writes these. */
    alignas(2 * CACHE_LINE) _Atomic bool updating;
    alignas(CACHE_LINE) _Atomic int64_t awaited_lock; /* 0, or 1 more than the rank whose lock it waits for */
    _Atomic uint64_t awaited_ticket;
};

/* The holder never waits for a rank and runs no code of the user's, so a packet handler may take it. */
static inline void guard_take(struct control *control)
{
    process_lock_take(&control->guard);
}

static inline void guard_drop(struct control *control)
{
    process_lock_drop(&control->guard);
}
