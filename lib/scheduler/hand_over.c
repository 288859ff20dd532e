#include "scheduler/hand_over.h"

#include "base/clock.h"
#include "base/yield.h"
#include "scheduler/grain.h"
#include "scheduler/own_thread.h"
#include "scheduler/ready.h"
#include "scheduler/sweep.h"

enum { LOOKS_PER_STEAL = 32, STEALS_BEFORE_YIELDING = 16 };

static const uint64_t yielding_time = 1 * MILLISECONDS; /* waking up costs far more than a yield */

static void settle_leaving(struct runner *runner)
{
    struct fiber *fiber = runner->leaving;
    if (!fiber)
        return;
    runner->leaving = NULL;
    if (likely(fiber->departure == DEPARTS_TO_BLOCK)) {
        uint32_t clear = WAKEUP_CLEAR;
        if (!atomic_compare_exchange_strong(&fiber->wakeup->state, &clear, WAKEUP_BLOCKED))
            ready_add(fiber, runner);
    } else if (fiber->departure == DEPARTS_TO_POLL) {
        ready_add_polling(fiber, runner);
    } else {
        own_thread_take_back(fiber);
    }
}

static struct fiber *take_next(struct runner *runner)
{
    struct fiber *next = ready_take(runner);
    while (next && unlikely(atomic_load(&next->is_recalled))) {
        own_thread_take_back(next);
        next = ready_take(runner);
    }
    return next;
}

/* With NULL, goes to the runner's own stack. */
static void switch_to(struct runner *runner, struct cpu_state *from, struct fiber *next)
{
    runner->current = next;
    counter_add(&runner->hand_overs, 1);
    if (next)
        next->runner = runner;
    cpu_switch(from, next ? &next->cpu : &runner->idle);
}

void hand_over_finish(struct fiber *self)
{
    struct runner *runner = self->runner;
    if (unlikely(!runner)) {
        own_thread_arrive(self);
        return;
    }
    settle_leaving(runner);
    grain_begin_run(runner);
}

void hand_over(struct fiber *self, enum departure departure)
{
    struct runner *runner = self->runner;
    self->departure = unlikely(atomic_load(&self->is_recalled)) ? DEPARTS_FOR_OWN_THREAD : departure;
    self->runner = NULL;
    runner->leaving = self;
    switch_to(runner, &self->cpu, unlikely(runner->sweep_is_due) ? NULL : take_next(runner));
    hand_over_finish(self);
}

void hand_over_from_signal(struct runner *runner)
{
    struct fiber *fiber = runner->current;
    fiber->departure = DEPARTS_FOR_OWN_THREAD;
    fiber->runner = NULL;
    runner->leaving = fiber;
    struct cpu_state abandoned;
    switch_to(runner, &abandoned, NULL);
    __builtin_unreachable();
}

static bool spin_for_work(struct runner *runner)
{
    for (int look = 0; look < LOOKS_PER_STEAL; look++) {
        if (ready_has_any(runner))
            return true;
        cpu_relax();
    }
    return ready_steal(runner, true);
}

/* As a waiting thread does, it spins, yields and then sleeps. It spins only on a core that nobody else wants. */
static void await_work(struct runner *runner, struct yield_gauge *gauge, bool *is_contested)
{
    for (int steals = 0; !*is_contested && steals < STEALS_BEFORE_YIELDING; steals++)
        if (spin_for_work(runner))
            return;
    uint64_t since = clock_nanoseconds();
    for (uint64_t now = since; now - since < yielding_time && !atomic_load(&scheduler.is_stopping);) {
        runner_let_syscalls_through(runner, true);
        enum yield_outcome outcome = yield_core(gauge, &now);
        runner_let_syscalls_through(runner, false);
        *is_contested = outcome != YIELD_BARE;
        if (spin_for_work(runner))
            return;
        if (outcome == YIELD_LOST_SLICE || atomic_load(&scheduler.away_count) == 0)
            break;
    }
    ready_sleep(atomic_load(&scheduler.away_count) > 0 ? sweep_period() : 3600 * SECONDS);
    runner->sweep_is_due = true;
}

void runner_serve(struct runner *runner)
{
    struct yield_gauge gauge = {0};
    bool is_contested = false;
    while (!atomic_load(&scheduler.is_stopping) || atomic_load(&scheduler.away_count) > 0) {
        if (runner->sweep_is_due) {
            runner->sweep_is_due = false;
            sweep();
        }
        struct fiber *next = take_next(runner);
        if (next) {
            switch_to(runner, &runner->idle, next);
            settle_leaving(runner);
        } else {
            await_work(runner, &gauge, &is_contested);
        }
    }
}
