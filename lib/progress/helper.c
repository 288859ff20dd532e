#include "progress/helper.h"

#include "base/clock.h"
#include "base/seed.h"
#include "fifo/mailbox.h"
#include "fifo/pool.h"
#include "net/convoy.h"
#include "net/fabric.h"
#include "progress/baton.h"
#include "progress/monitor.h"
#include "progress/scheduling.h"
#include "progress/turn.h"
#include "progress/user_code.h"
#include "runtime/job.h"
#include "runtime/kin.h"
#include "runtime/machine.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { TURNS_PER_VISIT = 64 };

/* A tick interrupts a thread that may be computing, so they thin out while the helper finds nothing to do. */
static const uint64_t shortest_tick = 1 * MILLISECONDS, longest_tick = 4 * MILLISECONDS;
static const uint64_t parked_tick = 250 * MICROSECONDS; /* a parked thread or a callback may await the adoption */
static const uint64_t longest_farewell = 250 * MILLISECONDS;
static const uint64_t progress_thread_tick = 25 * MICROSECONDS;

/* When an endpoint needs the next look; the sooner, the higher. */
enum urgency { WHEN_RUNG, AT_NEXT_TICK, AT_ONCE };

/* Why it is looking. */
struct occasion {
    uint64_t now;
    bool is_tick, is_safety_net;
};

/* What the helper knows of an endpoint. */
struct charge {
    uint64_t turns_seen;
    uint64_t busy_at, called_at;
    bool settled;     /* the last visit ended with its last look after arming */
    bool owes_a_turn; /* since a CALL_FOR_TURN, none has been seen to find nothing left */
};

static struct {
    pthread_t thread;
    _Atomic bool stopping;
    _Atomic bool stands_in;
    _Atomic(helper_chore *) chore;

    /* Its own. */
    uint64_t tick, next_tick, next_safety_net;
    struct charge charges[MAX_FIFOS];
} helper;

void helper_stand_in(bool stands_in)
{
    atomic_store(&helper.stands_in, stands_in);
    mailbox_wake_helper(job.process);
}

void helper_set_chore(helper_chore *chore)
{
    atomic_store(&helper.chore, chore);
}

static bool is_progress_thread(void)
{
    return settings.progress == PROGRESS_THREAD;
}

static struct charge *charge_of(const struct endpoint *endpoint)
{
    return &helper.charges[endpoint->index];
}

/* Takes the lock, unless someone is inside or has come back since we adopted it. */
static bool visit(struct endpoint *endpoint, bool adopting)
{
    if (!owner_lock_try_visit(&endpoint->lock))
        return false;
    if (adopting)
        atomic_store(&endpoint->adopted, true);
    if (atomic_load(&endpoint->adopted))
        return true;
    endpoint_unlock(endpoint);
    return false;
}

static bool has_user_code_for_helper(struct endpoint *endpoint)
{
    return (is_progress_thread() || atomic_load(&endpoint->continuations) > 0) && user_tasks_are_queued(endpoint);
}

static bool run_user_code(struct endpoint *endpoint)
{
    return is_progress_thread() ? user_tasks_run(endpoint) : user_callbacks_run(endpoint);
}

/* Whether it has been quiet for long enough to be worth the barrier, after which the helper can stop ticking. */
static bool may_settle(const struct endpoint *endpoint)
{
    if (endpoint->network && fabric.lacks_events)
        return false;
    return clock_nanoseconds() - charge_of(endpoint)->busy_at > DOORBELL_PATIENCE;
}

static enum urgency serve(struct endpoint *endpoint, bool adopting)
{
    struct doorbell *bell = &endpoint->slot->doorbell;
    bool has_run_barrier = false;
    for (int turn = 0; turn < TURNS_PER_VISIT; turn++) {
        if (!visit(endpoint, adopting))
            return AT_NEXT_TICK;
        bool was_armed = turn > 0 && doorbell_is_armed(bell, LISTENER_HELPER);
        bool happened = progress_turn(endpoint);
        bool has_user_code = has_user_code_for_helper(endpoint);
        if (happened || adopting)
            charge_of(endpoint)->busy_at = clock_nanoseconds();
        bool is_quiet = !happened && !has_user_code;
        if (!is_quiet && helper.tick > shortest_tick)
            helper.tick = shortest_tick;
        bool settles = is_quiet && may_settle(endpoint);
        if (is_quiet && !was_armed) /* arming again would hide a ring that came during this turn */
            doorbell_arm(bell, LISTENER_HELPER);
        bool is_idle = is_quiet && progress_prepare_sleep(endpoint);
        endpoint_unlock(endpoint);

        adopting = has_user_code; /* that code takes the lock like any thread, which ends the adoption */
        if (has_user_code && !run_user_code(endpoint) && !happened) {
            charge_of(endpoint)->turns_seen = atomic_load(&endpoint->turns);
            return AT_NEXT_TICK;
        }
        if (is_idle && was_armed)
            return has_run_barrier ? WHEN_RUNG : AT_NEXT_TICK;
        if (settles)
            doorbell_barrier();
        has_run_barrier = settles;
    }
    return AT_ONCE;
}

static enum urgency adopt_if_unattended(struct endpoint *endpoint, struct occasion occasion)
{
    struct charge *charge = charge_of(endpoint);
    if (atomic_load(&endpoint->nappers) > 0 || scheduling_attends(endpoint))
        return AT_NEXT_TICK;
    bool is_adopted = atomic_load(&endpoint->adopted);
    if (is_adopted) {
        bool is_quiet = charge->settled && doorbell_is_armed(&endpoint->slot->doorbell, LISTENER_HELPER);
        if (is_quiet && !occasion.is_safety_net)
            return WHEN_RUNG;
    } else {
        if (!occasion.is_tick)
            return AT_NEXT_TICK;
        uint64_t turns = atomic_load_explicit(&endpoint->turns, memory_order_relaxed); /* a sample */
        bool is_attended = turns != charge->turns_seen;
        charge->turns_seen = turns;
        if (is_attended)
            return AT_NEXT_TICK;
    }
    enum urgency urgency = serve(endpoint, !is_adopted);
    charge->settled = urgency == WHEN_RUNG;
    return urgency;
}

static bool is_relied_on(const struct endpoint *endpoint)
{
    return atomic_load(&endpoint->parked_count) + atomic_load(&endpoint->continuations) > 0;
}

static bool has_lasting_need(const struct endpoint *endpoint)
{
    return atomic_load(&endpoint->open_requests) > 0 || is_relied_on(endpoint) || atomic_load(&endpoint->failures) ||
           is_progress_thread() || atomic_load(&helper.stands_in) || job_is_seeded();
}

/* Returns whether the helper watches the endpoint. */
static bool take_calls(struct endpoint *endpoint, uint64_t now)
{
    _Atomic uint32_t *calls = &endpoint->slot->doorbell.calls;
    uint32_t taken = atomic_load(calls);
    if (taken == 0 && !has_lasting_need(endpoint))
        return false;
    if (taken != HELPER_WATCHES) {
        taken = atomic_exchange(calls, HELPER_WATCHES);
        charge_of(endpoint)->called_at = now;
        charge_of(endpoint)->owes_a_turn |= (taken & CALL_FOR_TURN) != 0;
    }
    return true;
}

/* Takes a turn even if the endpoint is attended, since its thread may leave with a packet unread. One may also wait
 * behind room in the inbox that another sender has yet to fill. */
static bool has_nothing_left(struct endpoint *endpoint)
{
    if (!owner_lock_try_visit(&endpoint->lock))
        return false;
    bool is_idle = !progress_turn(endpoint) && !endpoint->has_chores && inbox_is_empty(&endpoint->inbox);
    endpoint_unlock(endpoint);
    return is_idle;
}

/* The barrier shows what callers had done who still saw their earlier call standing. */
static bool stop_watching(struct endpoint *endpoint, uint64_t now)
{
    struct charge *charge = charge_of(endpoint);
    if (now - charge->called_at < DOORBELL_PATIENCE || has_lasting_need(endpoint))
        return false;
    charge->called_at = now;
    doorbell_barrier();
    charge->owes_a_turn = charge->owes_a_turn && !has_nothing_left(endpoint);
    return !charge->owes_a_turn && !has_lasting_need(endpoint) &&
           atomic_compare_exchange_strong(&endpoint->slot->doorbell.calls, &(uint32_t){HELPER_WATCHES}, 0);
}

/* In case a call has been missed. */
static void look_around(struct endpoint *endpoint)
{
    struct charge *charge = charge_of(endpoint);
    if (atomic_load(&endpoint->turns) == charge->turns_seen && !has_nothing_left(endpoint))
        endpoint_call_helper(endpoint);
    charge->turns_seen = atomic_load(&endpoint->turns);
}

static enum urgency look_after(struct endpoint *endpoint, struct occasion occasion)
{
    bool is_watched = take_calls(endpoint, occasion.now);
    if (atomic_load(&endpoint->sleepers) > 0)
        return WHEN_RUNG;
    if (!is_watched && occasion.is_safety_net)
        look_around(endpoint);
    if (!is_watched || stop_watching(endpoint, occasion.now))
        return WHEN_RUNG;
    if (!charge_of(endpoint)->owes_a_turn && !has_lasting_need(endpoint))
        return AT_NEXT_TICK;
    return adopt_if_unattended(endpoint, occasion);
}

static enum urgency look_after_all(struct occasion occasion)
{
    enum urgency soonest = WHEN_RUNG;
    bool helps = settings.help == SWITCH_ON || is_progress_thread() || atomic_load(&helper.stands_in);
    for (int index = 0; index < pool.size && endpoint_at(index); index++) {
        struct endpoint *endpoint = endpoint_at(index);
        if (!helps && !is_relied_on(endpoint) && !atomic_load(&endpoint->owes_writes))
            continue;
        if (is_relied_on(endpoint) && helper.tick > parked_tick)
            helper.tick = parked_tick;
        enum urgency urgency = look_after(endpoint, occasion);
        if (urgency > soonest)
            soonest = urgency;
    }
    return soonest;
}

static void pass_on(int event)
{
    if (event == MAILBOX_EVENT) {
        mailbox_serve();
        return;
    }
    if (event < MAILBOX_EVENT) {
        monitors_serve_event(event);
        return;
    }
    if (event == pool.size) {
        convoys_serve();
        return;
    }
    struct doorbell *bell = &pool_slot(atomic_load(&pool_slot(event)->owner))->doorbell;
    doorbell_disarm(bell, LISTENER_HELPER); /* we are awake, and will take that for a ring */
    doorbell_wake(bell);
}

static void await_events(uint64_t nanoseconds)
{
    struct pollfd watcher = {.fd = mailbox.events, .events = POLLIN};
    struct timespec timeout = clock_span(nanoseconds); /* finer than epoll's own */
    if (ppoll(&watcher, 1, &timeout, NULL) <= 0)
        return;
    struct epoll_event events[32];
    int count = epoll_wait(mailbox.events, events, LENGTH_OF(events), 0);
    for (int i = 0; i < count; i++)
        pass_on(events[i].data.fd);
}

/* Returns how long it may sleep. */
static uint64_t attend_endpoints(uint64_t now)
{
    bool is_tick = now >= helper.next_tick;
    bool is_safety_net = now >= helper.next_safety_net;
    if (is_tick && helper.tick < longest_tick)
        helper.tick += shortest_tick / 4;
    atomic_store(&mailbox.helper_rests, true);
    enum urgency urgency = look_after_all((struct occasion){now, is_tick, is_safety_net});
    if (urgency != WHEN_RUNG)
        atomic_store(&mailbox.helper_rests, false);
    if (is_tick)
        helper.next_tick = clock_nanoseconds() + (is_progress_thread() ? progress_thread_tick : helper.tick);
    if (is_safety_net)
        helper.next_safety_net = now + (uint64_t)settings.safety_net_ms * MILLISECONDS;

    if (urgency == AT_ONCE)
        return 0;
    if (urgency == AT_NEXT_TICK)
        return helper.next_tick - now;
    if (!atomic_load(&helper.stands_in))
        return helper.next_safety_net - now;
    if (program_has_no_threads())
        exit(0);
    return min_size(helper.next_safety_net - now, longest_farewell);
}

static void *run(void *unused UNUSED)
{
    machine_unpin_thread();
    helper.tick = shortest_tick;
    helper.next_tick = 0;
    helper.next_safety_net = 0;
    memset(helper.charges, 0, (size_t)pool.size * sizeof *helper.charges);
    while (!atomic_load(&helper.stopping)) {
        uint64_t now = clock_nanoseconds();
        uint64_t pause = attend_endpoints(now);
        if (job_is_seeded()) {
            baton_watch();
            pause = min_size(pause, longest_tick);
        }
        helper_chore *chore = atomic_load(&helper.chore);
        if (chore)
            pause = min_size(pause, chore());
        await_events(min_size(pause, monitors_serve_deadlines(now)));
    }
    return NULL;
}

int helper_start(void)
{
    atomic_store(&helper.stopping, false);
    helper_set_chore(NULL);
    atomic_store(&helper.stands_in, false);
    return thread_start("weft-helper", run, NULL, &helper.thread);
}

void helper_stop(void)
{
    atomic_store(&helper.stopping, true);
    mailbox_wake_helper(job.process);
    if (!pthread_equal(helper.thread, pthread_self())) /* it may be the one that exits */
        pthread_join(helper.thread, NULL);
    atomic_store(&mailbox.helper_rests, false);
}
