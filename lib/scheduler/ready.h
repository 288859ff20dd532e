/* Which fiber runs next. Each runner has its own queues, and a fiber that is rung goes to those of its home, unless the
 * grain is fine (grain.h). A runner with nothing to do steals from those that are busy, the nearest first. */
#pragma once

#include "scheduler/fiber.h"

/* For a fiber that is not running. `here` is the caller's runner, or NULL. */
void ready_add(struct fiber *fiber, struct runner *here);
void ready_add_polling(struct fiber *fiber, struct runner *here);

/* After publishing what the fiber may be waiting for. */
void wakeup_ring(struct wakeup *wakeup, bool is_in_this_process);

/* For one of this process: whether it and the caller both take turns on runners, and those are far apart. A hint. */
bool wakeup_is_far(const struct wakeup *wakeup);

/* The rest are for a runner to call. */
static ALWAYS_INLINE bool ready_has_any(const struct runner *runner)
{
    /* Relaxed: hints. The lock, or the exchange of `newest`, orders the rest. */
    return atomic_load_explicit(&runner->ready.length, memory_order_relaxed) > 0 ||
           atomic_load_explicit(&runner->polling.length, memory_order_relaxed) > 0 ||
           atomic_load_explicit(&scheduler.wakeups->newest, memory_order_relaxed) != 0;
}

/* From its own queues, or NULL. */
struct fiber *ready_take(struct runner *runner);

/* Moves a fiber to its own queue, from a runner that will not get to it soon. Call it about once a microsecond. */
bool ready_steal(struct runner *thief, bool takes_polling);

/* Returns when there may be work, or after that time. */
void ready_sleep(uint64_t nanoseconds);
void ready_rouse_all(void);
