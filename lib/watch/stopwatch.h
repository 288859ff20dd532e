/* The clock of the profile and the trace. Calls are timed in ticks, which are cheap to read, and the length of a tick
 * is learnt from the time that has passed. */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

static ALWAYS_INLINE uint64_t ticks_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return clock_nanoseconds();
#endif
}

struct stopwatch_reading {
    uint64_t first_tick, last_tick;
    int64_t started; /* nanoseconds since 1970 */
    double seconds;
    double seconds_per_tick;
};

/* Rises with each start, since `weft top` may come and go. Figures from an earlier period do not count. */
extern _Atomic unsigned stopwatch_period;

/* Any thread may call these. */
void stopwatch_start(void);
struct stopwatch_reading stopwatch_read(void);
