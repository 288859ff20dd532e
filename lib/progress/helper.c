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

static struct {
    pthread_t thread;
    _Atomic bool stopping;
    _Atomic bool stands_in;
    _Atomic(void (*)(void)) chore;

    /* Its own. */
    uint64_t tick, next_tick, next_safety_net;
    uint64_t turns_seen[MAX_FIFOS];
    uint64_t busy_at[MAX_FIFOS];
    bool settled[MAX_FIFOS]; /* the last visit ended with its last look after arming */
} helper;

void helper_stand_in(bool stands_in)
{
    atomic_store(&helper.stands_in, stands_in);
    mailbox_wake_helper(job.process);
}

void helper_set_chore(void (*chore)(void))
{
    atomic_store(&helper.chore, chore);
}

static bool is_progress_thread(void)
{
    return settings.progress == PROGRESS_THREAD;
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
    return clock_nanoseconds() - helper.busy_at[endpoint->index] > DOORBELL_PATIENCE;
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
            helper.busy_at[endpoint->index] = clock_nanoseconds();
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
            helper.turns_seen[endpoint->index] = atomic_load(&endpoint->turns);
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

static enum urgency look_after(struct endpoint *endpoint, bool is_tick, bool is_safety_net)
{
    if (atomic_load(&endpoint->sleepers) > 0)
        return WHEN_RUNG;
    if (atomic_load(&endpoint->nappers) > 0 || scheduling_attends(endpoint))
        return AT_NEXT_TICK;
    if (atomic_load(&endpoint->adopted)) {
        bool is_quiet =
            helper.settled[endpoint->index] && doorbell_is_armed(&endpoint->slot->doorbell, LISTENER_HELPER);
        if (is_quiet && !is_safety_net)
            return WHEN_RUNG;
        return serve(endpoint, false);
    }
    if (!is_tick)
        return AT_NEXT_TICK;
    uint64_t turns = atomic_load_explicit(&endpoint->turns, memory_order_relaxed); /* a sample */
    bool is_attended = turns != helper.turns_seen[endpoint->index];
    helper.turns_seen[endpoint->index] = turns;
    if (is_attended)
        return AT_NEXT_TICK;
    return serve(endpoint, true);
}

static enum urgency look_after_all(bool is_tick, bool is_safety_net)
{
    enum urgency soonest = WHEN_RUNG;
    bool helps = settings.help == SWITCH_ON || is_progress_thread() || atomic_load(&helper.stands_in);
    for (int index = 0; index < pool.size && endpoint_at(index); index++) {
        bool is_relied_on =
            atomic_load(&endpoint_at(index)->parked_count) + atomic_load(&endpoint_at(index)->continuations) > 0;
        if (!helps && !is_relied_on && !atomic_load(&endpoint_at(index)->owes_writes))
            continue;
        if (is_relied_on && helper.tick > parked_tick)
            helper.tick = parked_tick;
        enum urgency urgency = look_after(endpoint_at(index), is_tick, is_safety_net);
        helper.settled[index] = urgency == WHEN_RUNG;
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
    enum urgency urgency = look_after_all(is_tick, is_safety_net);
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
    while (!atomic_load(&helper.stopping)) {
        uint64_t now = clock_nanoseconds();
        uint64_t pause = attend_endpoints(now);
        if (job_is_seeded()) {
            baton_watch();
            pause = min_size(pause, longest_tick);
        }
        void (*chore)(void) = atomic_load(&helper.chore);
        if (chore)
            chore();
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
