/* Sleeping on a word, which may be in shared memory. */
#pragma once

#include "base/clock.h"
#include "base/direct_syscall.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <unistd.h>

/* Returns at once unless the word holds `expected`, and may return early. A fiber sleeps on its own thread. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    struct timespec timeout = clock_span(nanoseconds);
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout);
}

/* The same for a task that runs no fiber, and may have no errno. */
static inline void futex_wait_directly(_Atomic uint32_t *word, uint32_t expected, uint64_t nanoseconds)
{
    struct timespec timeout = clock_span(nanoseconds);
    DIRECT_SYSCALL(SYS_futex, (long)word, FUTEX_WAIT, expected, (long)&timeout);
}

static inline void futex_wake(_Atomic uint32_t *word, int sleepers)
{
    DIRECT_SYSCALL(SYS_futex, (long)word, FUTEX_WAKE, sleepers);
}

static inline void futex_wake_all(_Atomic uint32_t *word)
{
    futex_wake(word, INT_MAX);
}
