/* Puts a process's thread ranks under the scheduler, where they outnumber its cores. The first thread that attaches to
 * an endpoint becomes a fiber, which the endpoint's doorbell rings. Any further ones wait as they otherwise would.
 * Under a seed, progress/baton.h takes the scheduler's place. */
#pragma once

#include "endpoint/endpoint.h"
#include "scheduler/scheduler.h"

/* As the endpoints are created and freed. */
void scheduling_start(int ranks);
void scheduling_stop(void);

/* By the thread itself. */
void scheduling_attach(struct endpoint *endpoint);
void scheduling_detach(struct endpoint *endpoint);

static ALWAYS_INLINE bool scheduling_rings_caller(const struct endpoint *endpoint)
{
    /* Relaxed: it is the caller only if the caller wrote it. */
    return endpoint && atomic_load_explicit(&endpoint->scheduled_thread, memory_order_relaxed) == current_thread;
}

/* For a thread that waits on that endpoint, which may be NULL: whether it is on a runner now. */
static ALWAYS_INLINE bool scheduling_joins(const struct endpoint *endpoint)
{
    if (!current_fiber)
        return false;
    if (unlikely(!current_fiber->runner) && !(scheduling_rings_caller(endpoint) && scheduler_join()))
        return false;
    current_thread->spin_turns = 0; /* others want the core */
    return true;
}

/* Whether the endpoint's rank waits under the scheduler, which will run it when there is anything to do. */
bool scheduling_attends(const struct endpoint *endpoint);
