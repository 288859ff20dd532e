/* The processes that have died, in a job that survives. Every process hears of the same deaths in the same order, so a
 * count of deaths names a set of processes, and means the same everywhere. Any thread may call these. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { NO_DEATH = INT_MAX };

extern _Atomic int deaths_heard;

/* Those that are so long ago that whatever still waits on their communicators is taken to wait in vain. */
extern _Atomic int deaths_settled;

/* How many died before it, or NO_DEATH. */
int death_of(int process);
int process_of_death(int death);

static inline bool process_is_dead(int process)
{
    return atomic_load(&deaths_heard) > 0 && death_of(process) != NO_DEATH;
}

void deaths_add(int process);
void deaths_clear(void);
