#include "scheduler/scheduler.h"

#include "base/checkers.h"
#include "base/clock.h"
#include "base/direct_syscall.h"
#include "base/rank_host.h"
#include "base/yield.h"
#include "scheduler/grain.h"
#include "scheduler/hand_over.h"
#include "scheduler/own_thread.h"
#include "scheduler/ready.h"
#include "scheduler/runners.h"
#include "scheduler/sweep.h"

#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    SPINS_IN_PLACE = 64,
    SPINS_PER_STEAL = 16,
    POLLS_PER_YIELD = 64,
    WAITS_THAT_PAY = 8, /* for a visit to the runners, whose two ends cost about as much as that many kernel switches */
};

static const uint64_t shortest_pause = 50 * MICROSECONDS, longest_pause = 160 * MILLISECONDS;

/* glibc 2.35 and later have these. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned __rseq_size __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier)

static pthread_key_t exit_key;

static void withdraw_at_exit(void *fiber UNUSED)
{
    scheduler_withdraw();
}

static void make_exit_key(void)
{
    pthread_key_create(&exit_key, withdraw_at_exit);
}

bool scheduler_start(int runner_count, const int cpus[], struct wakeup_queue *wakeups)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!cpu_can_switch() || stacks_are_checked)
        return false;
    pthread_once(&once, make_exit_key);
    scheduler.wakeups = wakeups;
    atomic_store(&scheduler.is_stopping, false);
    if (!thread_is_stopped_or_traced(getpid(), getpid()) && runners_start(runner_count, cpus))
        return true;
    sweep_close();
    return false;
}

void scheduler_stop(void)
{
    scheduler_withdraw();
    atomic_store(&scheduler.is_stopping, true);
    for (struct fiber *fiber = atomic_load(&scheduler.fibers); fiber; fiber = fiber->next)
        fiber_recall(fiber);
    runners_stop();
    sweep_close();
}

/* The kernel would go on writing the own thread's processor there. Without it, sched_getcpu() asks the processor. */
static void unregister_restartable_sequences(void)
{
    enum { UNREGISTER = 1, FIRST_AREA_BYTES = 32, GLIBC_SIGNATURE = 0x53053053 };
    if (&__rseq_size && __rseq_size > 0)
        DIRECT_SYSCALL(SYS_rseq, (long)cpu_thread_pointer() + __rseq_offset,
                       (long)max_size(__rseq_size, FIRST_AREA_BYTES), UNREGISTER, GLIBC_SIGNATURE);
}

void scheduler_enrol(struct wakeup *wakeup, int place, int count)
{
    scheduler_withdraw();
    struct fiber *self = fiber_for_this_thread();
    self->wakeup = wakeup;
    self->home = &scheduler.runners[(long)place * scheduler.runner_count / count];
    self->account = ranks_are_hosted() ? weft_rank_host.account_of_caller() : NULL;
    if (self->account)
        self->account->thread = self->thread_id;
    wakeup->fiber = self;
    wakeup->distance = (int32_t)((char *)wakeup - (char *)scheduler.wakeups);
    unregister_restartable_sequences();
    current_fiber = self;
    pthread_setspecific(exit_key, self);
}

void scheduler_withdraw(void)
{
    struct fiber *self = current_fiber;
    if (!self)
        return;
    scheduler_return_to_own_thread();
    current_fiber = NULL;
    atomic_store(&self->has_thread, false);
    atomic_fetch_sub(&scheduler.fiber_count, 1);
}

/* Once for each visit, in the first wait after it. */
static void judge_last_visit(struct fiber *self, uint64_t now)
{
    uint64_t waits = atomic_load(&self->waits);
    if (waits == self->waits_at_join)
        return;
    if (self->has_run_long)
        self->pause_between_joins = longest_pause;
    else if (waits - self->waits_at_join < WAITS_THAT_PAY && !atomic_load(&self->is_recalled))
        self->pause_between_joins = min_size(2 * self->pause_between_joins + shortest_pause, longest_pause);
    else
        self->pause_between_joins = 0;
    self->joins_again_at = now + self->pause_between_joins;
    self->has_run_long = false;
    self->waits_at_join = waits;
}

static bool timer_is_set(int which)
{
    struct itimerval timer = {0};
    DIRECT_SYSCALL(SYS_getitimer, which, (long)&timer);
    return timerisset(&timer.it_value);
}

/* The kernel's timers count only what a rank does on its own thread. */
static bool has_processor_timer(const struct fiber *self)
{
    return (self->account && self->account->needs_to_stay) || timer_is_set(ITIMER_VIRTUAL) || timer_is_set(ITIMER_PROF);
}

static OUT_OF_LINE bool join_if_due(struct fiber *self)
{
    uint64_t now = clock_nanoseconds();
    judge_last_visit(self, now);
    if (now < self->joins_again_at || now < atomic_load(&scheduler.paused_until))
        return false;
    if (has_processor_timer(self)) {
        self->joins_again_at = now + longest_pause;
        return false;
    }
    self->paid_until = now;
    atomic_fetch_add(&scheduler.away_count, 1);
    counter_add(&self->waits, 1);
    fiber_pin(self);
    own_thread_leave(self);
    hand_over_finish(self);
    fiber_unpin(self);
    return self->runner != NULL;
}

bool scheduler_join(void)
{
    struct fiber *self = current_fiber;
    return likely(self->runner) || join_if_due(self);
}

/* Returns whether it was rung. The exchange keeps the fiber's next look for work behind it. */
static bool clear_wakeup(const struct fiber *self)
{
    if (atomic_load_explicit(&self->wakeup->state, memory_order_relaxed) == WAKEUP_CLEAR)
        return false;
    atomic_exchange(&self->wakeup->state, WAKEUP_CLEAR);
    return true;
}

bool scheduler_has_others(void)
{
    const struct runner *runner = current_fiber->runner;
    return runner && ready_has_any(runner);
}

bool scheduler_would_spin(unsigned spins)
{
    const struct runner *runner = current_fiber->runner;
    return runner && spins < SPINS_IN_PLACE && !ready_has_any(runner) && !runner->sweep_is_due;
}

/* While nobody else wants the core, the fiber might as well look for work itself. */
static bool spins_in_place(struct runner *runner, unsigned *spins)
{
    if (!scheduler_would_spin(*spins))
        return false;
    ++*spins;
    cpu_relax();
    return *spins % SPINS_PER_STEAL != 0 || !ready_steal(runner, true);
}

bool scheduler_block(unsigned *spins)
{
    struct fiber *self = current_fiber;
    struct runner *runner = fiber_pin(self);
    if (*spins == 0)
        counter_add(&self->waits, 1);
    if (likely(runner))
        grain_end_run(runner, ENDS_IN_WAIT);
    if (likely(runner) && !clear_wakeup(self) && !spins_in_place(runner, spins)) {
        runner->polls_in_a_row = 0;
        hand_over(self, DEPARTS_TO_BLOCK);
        clear_wakeup(self);
    }
    fiber_unpin(self);
    return self->runner != NULL;
}

/* What they all poll for may be up to a thread that needs this core. */
bool scheduler_yield(void)
{
    struct fiber *self = current_fiber;
    struct runner *runner = fiber_pin(self);
    counter_add(&self->waits, 1);
    if (likely(runner)) {
        grain_end_run(runner, ENDS_IN_POLL);
        runner->polls_in_a_row++;
        if (runner->polls_in_a_row % SPINS_PER_STEAL == 0)
            ready_steal(runner, !ready_has_any(runner));
        if (runner->polls_in_a_row % POLLS_PER_YIELD == 0)
            yield_blindly();
        if (ready_has_any(runner) || runner->sweep_is_due || atomic_load(&self->is_recalled))
            hand_over(self, DEPARTS_TO_POLL);
    }
    fiber_unpin(self);
    return self->runner != NULL;
}

void scheduler_step_aside(void)
{
    struct fiber *self = current_fiber;
    struct runner *runner = fiber_pin(self);
    counter_add(&self->waits, 1);
    if (likely(runner)) {
        grain_end_run(runner, ENDS_IN_WAIT);
        hand_over(self, DEPARTS_TO_POLL);
    }
    fiber_unpin(self);
}

void scheduler_return_to_own_thread(void)
{
    struct fiber *self = current_fiber;
    if (fiber_pin(self))
        hand_over(self, DEPARTS_FOR_OWN_THREAD);
    fiber_unpin(self);
}

uint64_t scheduler_patience(void)
{
    return sweep_period();
}

/* A runner has the host's descriptors. A fault may have sent the fiber back since, and then it has no runner. */
static void let_syscalls_through(struct runner *runner, bool lets_through)
{
    if (runner)
        runner_let_syscalls_through(runner, lets_through);
    if (ranks_are_hosted())
        weft_rank_host.use_own_descriptors(!lets_through);
}

bool scheduler_allow_syscalls(void)
{
    struct fiber *self = current_fiber;
    if (likely(!self) || self->is_pinned)
        return true;
    struct runner *runner = fiber_pin(self);
    if (runner)
        let_syscalls_through(runner, true);
    return false;
}

void scheduler_trap_syscalls(bool were_allowed)
{
    if (likely(were_allowed))
        return;
    struct fiber *self = current_fiber;
    let_syscalls_through(self->runner, false);
    fiber_unpin(self);
}
