#include "watch/stopwatch.h"

enum { MOST_TICKS_IN_A_MOMENT = 2000, ATTEMPTS = 16 };

_Atomic unsigned stopwatch_period;
static _Atomic uint64_t first_tick, first_nanosecond;
static _Atomic int64_t started;

struct moment {
    uint64_t tick, nanosecond;
    struct timespec wall;
};

/* A thread that lost its core between two of the clocks would put its whole track out of line with the others. */
static struct moment read_clocks(void)
{
    struct moment moment;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        moment.tick = ticks_now();
        moment.nanosecond = clock_nanoseconds();
        clock_gettime(CLOCK_REALTIME, &moment.wall);
        if (ticks_now() - moment.tick < MOST_TICKS_IN_A_MOMENT)
            break;
    }
    return moment;
}

void stopwatch_start(void)
{
    struct moment now = read_clocks();
    atomic_store(&started, now.wall.tv_sec * (int64_t)SECONDS + now.wall.tv_nsec);
    atomic_store(&first_nanosecond, now.nanosecond);
    atomic_store(&first_tick, now.tick);
    atomic_fetch_add(&stopwatch_period, 1);
}

struct stopwatch_reading stopwatch_read(void)
{
    struct stopwatch_reading reading = {.first_tick = atomic_load(&first_tick), .started = atomic_load(&started)};
    struct moment now = read_clocks();
    reading.last_tick = now.tick;
    reading.seconds = (double)(now.nanosecond - atomic_load(&first_nanosecond)) / (double)SECONDS;
    reading.seconds_per_tick = reading.seconds / (double)(reading.last_tick - reading.first_tick + 1);
    return reading;
}
