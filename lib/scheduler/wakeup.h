/* The part of an endpoint's doorbell through which its rank's fiber is made ready. It lies in shared memory.
 *
 *     fiber:  clear; look for work; block, unless it has been rung since       ringer: publish; fence; ring
 *
 * Whoever finds it blocked queues the fiber. Another process queues it with the owner's runners, who pass it on. */
#pragma once

#include "base/compiler.h"

enum wakeup_state { WAKEUP_CLEAR, WAKEUP_RUNG, WAKEUP_BLOCKED };

/* One for each process, in the same mapping as its wakeups. They are named by their distance from it. */
struct wakeup_queue {
    alignas(2 * CACHE_LINE) _Atomic int32_t newest; /* of those that other processes have rung, or 0 */
    _Atomic uint32_t sleepers;                      /* runners */
    _Atomic uint32_t calls;                         /* the word that they sleep on */
};

struct wakeup {
    _Atomic uint32_t state;
    int32_t distance; /* in bytes, from its queue */
    int32_t older;
    struct fiber *_Atomic fiber; /* an address in the owner's process */
};
