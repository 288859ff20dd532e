#include "watch/stopwatch.h"

_Atomic unsigned stopwatch_period;
static _Atomic uint64_t first_tick, first_nanosecond;
static _Atomic int64_t started;

void stopwatch_start(void)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    atomic_store(&started, wall.tv_sec * (int64_t)SECONDS + wall.tv_nsec);
    atomic_store(&first_nanosecond, clock_nanoseconds());
    atomic_store(&first_tick, ticks_now());
    atomic_fetch_add(&stopwatch_period, 1);
}

struct stopwatch_reading stopwatch_read(void)
{
    struct stopwatch_reading reading = {.first_tick = atomic_load(&first_tick), .started = atomic_load(&started)};
    reading.seconds = (double)(clock_nanoseconds() - atomic_load(&first_nanosecond)) / (double)SECONDS;
    reading.last_tick = ticks_now();
    reading.seconds_per_tick = reading.seconds / (double)(reading.last_tick - reading.first_tick + 1);
    return reading;
}
