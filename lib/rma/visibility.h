/* Completion on the direct path. Data has moved when its call returns, and at most a fence is still owed. */
#pragma once

#include "base/compiler.h"

/* For each thread, since a fence only drains the stores of the core that runs it. */
extern THREAD_LOCAL bool owes_fence;

static ALWAYS_INLINE void note_stores(void)
{
    owes_fence = true;
}

/* Orders this thread's accesses to windows before all that it does later, as every other rank sees them. */
static ALWAYS_INLINE void publish_stores(void)
{
    if (owes_fence) {
        owes_fence = false;
        atomic_thread_fence(memory_order_seq_cst);
    } else {
        atomic_thread_fence(memory_order_acq_rel); /* keeps earlier loads ahead; no instruction on x86 */
    }
}

/* Keeps the loads of a get ahead of all that follows its completion. No instruction on x86. */
static ALWAYS_INLINE void finish_loads(void)
{
    atomic_thread_fence(memory_order_acquire);
}
