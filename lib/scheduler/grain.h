/* How long a runner's fibers run between their waits. Where that is less than it takes to wake one on another core,
 * they finish sooner together on one core. So between runners whose grain is fine, a fiber follows whoever rings it. It
 * keeps its home, whose caches hold its data, and goes back there when the runs grow longer. */
#pragma once

#include "base/clock.h"
#include "scheduler/fiber.h"

enum { RUNS_PER_SAMPLE = 13 }; /* a prime, so that every rank of a usual job gets its turn */

static ALWAYS_INLINE bool grain_is_fine(const struct runner *runner)
{
    return atomic_load_explicit(&runner->has_fine_grain, memory_order_relaxed); /* either answer is safe */
}

void grain_init(struct runner *runner);

/* The rest are for a fiber on that runner. */
static ALWAYS_INLINE void grain_begin_run(struct runner *runner)
{
    runner->run_began = 0;
    if (likely(++runner->runs < RUNS_PER_SAMPLE))
        return;
    runner->runs = 0;
    runner->run_began = clock_nanoseconds();
}

enum end_of_run { ENDS_IN_WAIT, ENDS_IN_POLL };

void grain_sample(struct runner *runner, enum end_of_run end);

static ALWAYS_INLINE void grain_end_run(struct runner *runner, enum end_of_run end)
{
    if (unlikely(runner->run_began))
        grain_sample(runner, end);
}
