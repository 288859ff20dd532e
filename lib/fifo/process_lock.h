/* A lock in shared memory whose holder never waits. It holds one more than the number of its holder's process, so that
 * it can be taken from one that has died. */
#pragma once

#include "base/yield.h"
#include "runtime/deaths.h"
#include "runtime/job.h"

/* Returns whether it was taken from the dead, who may have left their work half done. */
static inline bool process_lock_take(_Atomic int32_t *lock)
{
    unsigned looks = 0;
    int32_t holder = 0;
    /* Takes the data from the release in process_lock_drop(). The relaxed load only says when to try again. */
    while (unlikely(!atomic_compare_exchange_strong_explicit(lock, &holder, job.process + 1, memory_order_acquire,
                                                             memory_order_relaxed))) {
        while (holder && !process_is_dead(holder - 1)) {
            yield_to_holder(&looks);
            holder = atomic_load_explicit(lock, memory_order_relaxed);
        }
    }
    return holder != 0;
}

static inline void process_lock_drop(_Atomic int32_t *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}
