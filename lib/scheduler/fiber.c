#include "scheduler/fiber.h"

#include "base/direct_syscall.h"
#include "base/memory.h"

struct scheduler scheduler;
THREAD_LOCAL struct fiber *current_fiber;

static struct fiber *take_unused_fiber(void)
{
    for (struct fiber *fiber = atomic_load(&scheduler.fibers); fiber; fiber = fiber->next)
        if (!atomic_load(&fiber->has_thread) && !atomic_exchange(&fiber->has_thread, true))
            return fiber;
    return NULL;
}

static struct fiber *new_fiber(void)
{
    struct fiber *fiber = allocate_lines(sizeof *fiber);
    atomic_init(&fiber->has_thread, true);
    fiber->next = atomic_load(&scheduler.fibers);
    while (!atomic_compare_exchange_weak(&scheduler.fibers, &fiber->next, fiber))
        continue;
    return fiber;
}

struct fiber *fiber_for_this_thread(void)
{
    static _Atomic int made;
    struct fiber *fiber = NULL;
    if (atomic_fetch_add(&scheduler.fiber_count, 1) < atomic_load(&made))
        fiber = take_unused_fiber();
    if (!fiber) {
        fiber = new_fiber();
        atomic_fetch_add(&made, 1);
    }
    fiber->cpu.thread_pointer = cpu_thread_pointer();
    fiber->process_id = (pid_t)DIRECT_SYSCALL(SYS_getpid, 0);
    fiber->thread_id = (pid_t)DIRECT_SYSCALL(SYS_gettid, 0);
    fiber->joins_again_at = 0;
    fiber->pause_between_joins = 0;
    return fiber;
}
