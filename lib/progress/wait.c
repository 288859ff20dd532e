/* Each call of wait_pause() takes one step down this ladder, and anything that happens puts the waiter back on top.
 *
 *     spin  ->  yield  ->  arm the doorbell  ->  sleep
 *
 * The caller looks at its condition and takes a turn between any two steps: the last look that arming needs. */
#include "progress/wait.h"

#include "base/clock.h"
#include "progress/helper.h"
#include "progress/user_code.h"
#include "progress/wait_report.h"

enum { TURNS_BEFORE_RELAXING = 64, MOST_SPIN_TURNS = 2048, SLEEPS_AFTER_LOST_SLICE = 256 };

static const uint64_t yielding_time = 1 * MILLISECONDS; /* waking up costs far more than a yield */
static const uint64_t shortest_nap = 50 * MICROSECONDS, longest_nap = 2 * MILLISECONDS;

/* Spinning pays only on a core that nobody else wants, and a yield shows whether anybody does. Beside a thread that
 * computes, even yielding does not pay: it costs a whole time slice, where a sleeper is woken at once.
 * Returns the time. */
static uint64_t yield_and_learn(struct thread *self)
{
    uint64_t now;
    enum yield_outcome outcome = yield_core(&self->yields, &now);
    if (outcome == YIELD_LOST_SLICE) {
        self->sleeps_owed = SLEEPS_AFTER_LOST_SLICE;
        self->spin_turns /= 64;
    } else if (outcome == YIELD_CONTESTED) {
        self->spin_turns /= 8;
    } else if (self->spin_turns < MOST_SPIN_TURNS) {
        self->spin_turns = 2 * self->spin_turns + 1;
    }
    return now;
}

void progress_found_nothing(void)
{
    struct thread *self = thread_self();
    if (++self->empty_polls > self->spin_turns) {
        self->empty_polls = 0;
        yield_and_learn(self);
    }
}

static void arm(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    endpoint_lock(endpoint);
    wait->ticket = doorbell_arm(&endpoint->slot->doorbell, LISTENER_WAITER);
    bool is_idle = progress_prepare_sleep(endpoint);
    endpoint_unlock(endpoint);
    if (!is_idle)
        return;
    doorbell_barrier();
    wait->stage = WAIT_ARMED;
    wait->has_slept = true;
}

static uint64_t nap_time(const struct wait *wait)
{
    uint64_t nap = (clock_nanoseconds() - wait->idle_since) / 16;
    return nap < shortest_nap ? shortest_nap : nap > longest_nap ? longest_nap : nap;
}

static void sleep_once(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    endpoint_lock(endpoint);
    wait_report(wait);
    bool is_idle = progress_prepare_sleep(endpoint); /* again, since a poll disarms the network */
    endpoint_unlock(endpoint);
    if (!is_idle)
        return;
    bool naps = wait->naps || user_tasks_are_queued(endpoint) || user_code_is_pending_elsewhere(endpoint);
    _Atomic int *company = naps ? &endpoint->nappers : &endpoint->sleepers;
    atomic_fetch_add(company, 1);
    if (doorbell_sleep(&endpoint->slot->doorbell, wait->ticket,
                       naps ? nap_time(wait) : (uint64_t)settings.safety_net_ms * MILLISECONDS))
        wait->stage = WAIT_SPINNING;
    atomic_fetch_sub(company, 1);
    helper_nudge();
}

static OUT_OF_LINE void rest(struct wait *wait)
{
    if (wait->stage == WAIT_ARMED) {
        sleep_once(wait);
        return;
    }
    if (unlikely(current_thread->sleeps_owed > 0)) {
        current_thread->sleeps_owed--;
        if (wait->stage == WAIT_SPINNING)
            wait->idle_since = clock_nanoseconds();
        wait->stage = WAIT_YIELDING;
        arm(wait);
        return;
    }
    uint64_t now = yield_and_learn(current_thread);
    if (wait->stage == WAIT_SPINNING) {
        wait->stage = WAIT_YIELDING;
        wait->idle_since = now;
    } else if (now - wait->idle_since > yielding_time) {
        arm(wait);
    }
}

static ALWAYS_INLINE void pause_unless(bool progressed, struct wait *wait)
{
    if (progressed) {
        wait->stage = WAIT_SPINNING;
        wait->idle_turns = 0;
    } else if (unlikely(wait->stage != WAIT_SPINNING || wait->idle_turns >= thread_self()->spin_turns)) {
        rest(wait);
    } else if (++wait->idle_turns > TURNS_BEFORE_RELAXING) {
        cpu_relax();
    }
}

void wait_pause(struct wait *wait, bool progressed)
{
    pause_unless(progressed, wait);
}

void wait_turn(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    endpoint_lock(endpoint);
    bool progressed = likely(wait->stage == WAIT_SPINNING) ? progress_quick_turn(endpoint) : progress_turn(endpoint);
    endpoint_unlock(endpoint);
    pause_unless(user_code_run(endpoint) || progressed, wait);
}

void wait_end_after_sleep(struct wait *wait)
{
    endpoint_lock(wait->endpoint);
    wait_report_withdraw(wait);
    endpoint_unlock(wait->endpoint);
}

void request_wait(struct request *request)
{
    MPI_Request handle = request_handle(request);
    const struct awaited awaited = {.requests = &handle, .request_count = 1};
    struct wait wait = wait_on(request->endpoint, &awaited);
    while (request_state(request) == REQUEST_ACTIVE)
        wait_turn(&wait);
    wait_end(&wait);
}
