#include "scheduler/sweep.h"

#include "base/clock.h"
#include "base/direct_syscall.h"
#include "scheduler/own_thread.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t inspection_period = 8 * MILLISECONDS, pause_for_a_debugger = 1 * SECONDS;

static atomic_flag is_sweeping = ATOMIC_FLAG_INIT;
static uint64_t swept_at;
static uint64_t inspected_at;
static struct fiber *next_to_inspect;

static struct {
    pid_t process;
    long descriptor;
} inspected;

uint64_t sweep_period(void)
{
    return 25 * MILLISECONDS + (uint64_t)atomic_load(&scheduler.fiber_count) * 200 * MICROSECONDS;
}

static void recall_long_blocked(void)
{
    for (struct fiber *fiber = atomic_load(&scheduler.fibers); fiber; fiber = fiber->next) {
        uint64_t waits = atomic_load(&fiber->waits);
        bool is_blocked = atomic_load(&fiber->is_away) && atomic_load(&fiber->wakeup->state) == WAKEUP_BLOCKED;
        if (is_blocked && waits == fiber->waits_at_sweep)
            fiber_recall(fiber);
        fiber->waits_at_sweep = waits;
    }
}

void sweep_close(void)
{
    if (inspected.process)
        DIRECT_SYSCALL(SYS_close, inspected.descriptor);
    inspected.process = 0;
}

/* Threads of one process stop together. So where the program shares our descriptors, and may count on which is the
 * lowest free one, only the first call opens any. */
bool thread_is_stopped_or_traced(pid_t process, pid_t thread)
{
    if (process != inspected.process) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/status", process, thread);
        sweep_close();
        inspected.descriptor = DIRECT_SYSCALL(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC);
        inspected.process = process;
    }
    char status[512];
    long bytes = DIRECT_SYSCALL(SYS_pread64, inspected.descriptor, (long)status, sizeof status - 1, 0);
    if (bytes <= 0)
        return false;
    status[bytes] = 0;
    return strstr(status, "\nState:\tT") || (strstr(status, "\nTracerPid:") && !strstr(status, "\nTracerPid:\t0\n"));
}

/* One each time, since a debugger takes a while to attach. */
static void inspect_next_thread(uint64_t now)
{
    struct fiber *fiber = next_to_inspect ? next_to_inspect : atomic_load(&scheduler.fibers);
    while (fiber && !atomic_load(&fiber->is_away))
        fiber = fiber->next;
    next_to_inspect = fiber ? fiber->next : NULL;
    if (!fiber || !thread_is_stopped_or_traced(fiber->process_id, fiber->thread_id))
        return;
    next_to_inspect = fiber;
    atomic_store(&scheduler.paused_until, now + pause_for_a_debugger);
    for (fiber = atomic_load(&scheduler.fibers); fiber; fiber = fiber->next)
        fiber_recall(fiber);
}

void sweep(void)
{
    if (atomic_flag_test_and_set(&is_sweeping))
        return;
    uint64_t now = clock_nanoseconds();
    if (now - inspected_at >= inspection_period) {
        inspected_at = now;
        inspect_next_thread(now);
    }
    if (now - swept_at >= sweep_period()) {
        swept_at = now;
        recall_long_blocked();
    }
    atomic_flag_clear(&is_sweeping);
}
