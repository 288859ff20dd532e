#include "scheduler/ready.h"

#include "base/futex.h"
#include "base/yield.h"
#include "scheduler/grain.h"

enum {
    PICKS_PER_POLL = 16, /* so that ranks which keep each other busy cannot starve one that polls */
    LONG_QUEUE = 8,
    LOOKS_PER_TRIAL = 16,
};

/* A look takes lines out of a runner's cache, which costs as much as several fine runs. */
static const uint64_t pause_between_looks = 20 * MICROSECONDS;

static void lock(struct runner *runner)
{
    unsigned looks = 0;
    while (unlikely(atomic_exchange(&runner->is_locked, true)))
        while (atomic_load_explicit(&runner->is_locked, memory_order_relaxed)) /* only says when to try again */
            yield_to_holder(&looks);
}

static void unlock(struct runner *runner)
{
    atomic_store_explicit(&runner->is_locked, false, memory_order_release); /* to the exchange in lock() */
}

static unsigned length_of(const struct run_queue *queue)
{
    return atomic_load_explicit(&queue->length, memory_order_relaxed); /* exact under the lock, and else a hint */
}

static void set_length(struct run_queue *queue, unsigned length)
{
    atomic_store_explicit(&queue->length, length, memory_order_relaxed);
}

static void rouse_one(struct wakeup_queue *queue)
{
    atomic_fetch_add(&queue->calls, 1);
    futex_wake(&queue->calls, 1);
}

/* One who goes to sleep counts itself and then looks under each lock, so it sees the fiber or is seen here. */
static void add(struct runner *runner, struct run_queue *queue, struct fiber *fiber)
{
    lock(runner);
    list_append(&queue->fibers, &fiber->link);
    set_length(queue, length_of(queue) + 1);
    bool has_sleepers = atomic_load(&scheduler.wakeups->sleepers) > 0;
    unlock(runner);
    if (unlikely(has_sleepers))
        rouse_one(scheduler.wakeups);
}

static struct runner *runner_for(const struct fiber *fiber, struct runner *here)
{
    return here && grain_is_fine(here) && grain_is_fine(fiber->home) ? here : fiber->home;
}

void ready_add(struct fiber *fiber, struct runner *here)
{
    struct runner *runner = runner_for(fiber, here);
    add(runner, &runner->ready, fiber);
}

void ready_add_polling(struct fiber *fiber, struct runner *here)
{
    struct runner *runner = runner_for(fiber, here);
    add(runner, &runner->polling, fiber);
}

static void queue_with_owner(struct wakeup *wakeup)
{
    struct wakeup_queue *queue = (struct wakeup_queue *)(void *)((char *)wakeup - wakeup->distance);
    wakeup->older = atomic_load(&queue->newest);
    for (int32_t older = wakeup->older; !atomic_compare_exchange_weak(&queue->newest, &older, wakeup->distance);)
        wakeup->older = older;
    if (atomic_load(&queue->sleepers) > 0)
        rouse_one(queue);
}

void wakeup_ring(struct wakeup *wakeup, bool is_in_this_process)
{
    atomic_thread_fence(memory_order_seq_cst); /* against the exchange with which the fiber clears it */
    if (atomic_load_explicit(&wakeup->state, memory_order_relaxed) == WAKEUP_RUNG)
        return;
    if (atomic_exchange(&wakeup->state, WAKEUP_RUNG) != WAKEUP_BLOCKED)
        return;
    if (is_in_this_process)
        ready_add(wakeup->fiber, current_fiber ? current_fiber->runner : NULL);
    else
        queue_with_owner(wakeup);
}

static OUT_OF_LINE void pass_on_wakeups(void)
{
    int32_t distance = atomic_exchange(&scheduler.wakeups->newest, 0);
    while (distance != 0) {
        const struct wakeup *wakeup = (const struct wakeup *)(void *)((char *)scheduler.wakeups + distance);
        distance = wakeup->older; /* first, since the fiber may block and be rung again at once */
        ready_add(wakeup->fiber, NULL);
    }
}

enum end { OLDEST, NEWEST };

static struct fiber *take(struct runner *runner, struct run_queue *queue, enum end end)
{
    if (length_of(queue) == 0)
        return NULL;
    struct fiber *fiber = NULL;
    lock(runner);
    if (length_of(queue) > 0) {
        fiber = CONTAINER_OF(end == OLDEST ? queue->fibers.next : queue->fibers.prev, struct fiber, link);
        list_remove(&fiber->link);
        set_length(queue, length_of(queue) - 1);
    }
    unlock(runner);
    return fiber;
}

struct fiber *ready_take(struct runner *runner)
{
    if (unlikely(atomic_load_explicit(&scheduler.wakeups->newest, memory_order_relaxed))) /* a hint */
        pass_on_wakeups();
    struct fiber *fiber = NULL;
    runner->picks++;
    if (runner->picks % PICKS_PER_POLL == 0)
        fiber = take(runner, &runner->polling, OLDEST);
    if (!fiber)
        fiber = take(runner, &runner->ready, OLDEST);
    if (!fiber)
        fiber = take(runner, &runner->polling, OLDEST);
    return fiber;
}

static bool is_held_up(struct runner *thief, const struct runner *victim)
{
    struct distance *distance = &thief->distances[victim->index];
    uint64_t earlier = distance->last_seen;
    distance_sample(distance, &victim->hand_overs);
    return distance->last_seen == earlier;
}

/* A runner that keeps handing over gets to a short queue sooner than the fiber's data would get to another core. But
 * where fibers have come together, one is taken on trial now and then: those that it talks to may follow it. */
static bool is_worth_stealing(struct runner *thief, const struct runner *victim, const struct run_queue *queue)
{
    if (is_held_up(thief, victim))
        return true;
    return grain_is_fine(victim) ? thief->looks % LOOKS_PER_TRIAL == 0 : length_of(queue) >= LONG_QUEUE;
}

static bool steal_from(struct runner *thief, struct runner *victim, bool takes_polling)
{
    struct run_queue *queue = &victim->ready;
    if (takes_polling && length_of(queue) == 0)
        queue = &victim->polling;
    if (length_of(queue) == 0 || !is_worth_stealing(thief, victim, queue))
        return false;
    struct fiber *fiber = take(victim, queue, NEWEST);
    if (!fiber)
        return false;
    if (!grain_is_fine(victim))
        fiber->home = thief;
    add(thief, &thief->ready, fiber);
    return true;
}

static bool look_is_due(struct runner *thief)
{
    uint64_t now = clock_nanoseconds();
    if (now < thief->next_look)
        return false;
    thief->next_look = now + pause_between_looks;
    thief->looks++;
    return true;
}

/* Runners are numbered as hwloc numbers their cores, so the lower the bits that differ, the more caches two share. */
bool ready_steal(struct runner *thief, bool takes_polling)
{
    bool looks_at_all = look_is_due(thief);
    for (int difference = 1; difference < 2 * scheduler.runner_count; difference++) {
        int index = thief->index ^ difference;
        if (index >= scheduler.runner_count)
            continue;
        struct runner *victim = &scheduler.runners[index];
        if ((looks_at_all || !grain_is_fine(victim)) && steal_from(thief, victim, takes_polling))
            return true;
    }
    return false;
}

bool wakeup_is_far(const struct wakeup *wakeup)
{
    const struct runner *here = current_fiber ? current_fiber->runner : NULL;
    const struct fiber *other = wakeup->fiber;
    if (!here || !other || !atomic_load(&other->is_away))
        return false;
    return here->distances[other->home->index].is_far;
}

static bool any_is_queued(void)
{
    bool found = atomic_load(&scheduler.wakeups->newest) != 0;
    for (int index = 0; index < scheduler.runner_count && !found; index++) {
        struct runner *runner = &scheduler.runners[index];
        lock(runner);
        found = length_of(&runner->ready) + length_of(&runner->polling) > 0;
        unlock(runner);
    }
    return found;
}

void ready_sleep(uint64_t nanoseconds)
{
    struct wakeup_queue *queue = scheduler.wakeups;
    uint32_t calls = atomic_load(&queue->calls);
    atomic_fetch_add(&queue->sleepers, 1);
    if (!any_is_queued() && !atomic_load(&scheduler.is_stopping))
        futex_wait_directly(&queue->calls, calls, nanoseconds);
    atomic_fetch_sub(&queue->sleepers, 1);
}

void ready_rouse_all(void)
{
    atomic_fetch_add(&scheduler.wakeups->calls, 1);
    futex_wake_all(&scheduler.wakeups->calls);
}
