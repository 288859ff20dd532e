/* Each call of wait_pause() moves one mode on, and anything that happens sends the waiter back to the first.
 *
 *     spin -> yield -> arm the doorbell -> nap -> barrier -> sleep
 *
 * The caller looks at its condition and takes a turn between any two modes: the last look that arming needs.
 *
 * A rank under the scheduler gives way to others in place of spinning, and comes to the later modes only after long.
 * One under a seed passes the baton and sleeps at once.
 *
 * The doorbell rings for every packet. So a thread that was woken in vain, on an endpoint that another thread uses too,
 * parks: it leaves the turns to the others and to the helper, and sleeps until what it awaits has happened. */
#include "progress/wait.h"

#include "base/clock.h"
#include "base/hooks.h"
#include "base/seed.h"
#include "fifo/mailbox.h"
#include "net/fabric.h"
#include "progress/baton.h"
#include "progress/late_packets.h"
#include "progress/other_routes.h"
#include "progress/scheduling.h"
#include "progress/user_code.h"
#include "protocol/delivery.h"

enum {
    TURNS_BEFORE_RELAXING = 64,
    TURNS_PER_LOOK_AROUND = 16,
    MOST_SPIN_TURNS = 2048,
    MOST_SLEEPS_OWED = 256,
    YIELDS_THAT_FORGIVE = 8
};

static const uint64_t yielding_time = 1 * MILLISECONDS; /* waking up costs far more than a yield */
static const uint64_t longest_unreported_poll = 20 * MILLISECONDS;
/* The barrier interrupts every busy core of the node, so only a long wait runs it. Before that, a ring that crosses the
 * arming may be missed, which is rare and costs the first nap. */
static const uint64_t naps_before_barrier[] = {1 * MILLISECONDS, DOORBELL_PATIENCE};
static const uint64_t shortest_nap = 50 * MICROSECONDS, longest_nap = 2 * MILLISECONDS;

/* Beside a thread that computes, even yielding does not pay: it costs a whole time slice, where a sleeper is woken at
 * once. But ranks that share a core lose a slice to each other now and then, so only losses in a row make a thread
 * sleep. */
static void note_lost_slice(struct thread *self)
{
    bool is_repeated = self->yields_since_loss < YIELDS_THAT_FORGIVE;
    if (is_repeated)
        self->sleep_penalty = (unsigned)min_size(4 * self->sleep_penalty + 1, MOST_SLEEPS_OWED + 3);
    else
        self->sleep_penalty = 0;
    self->sleeps_owed = self->sleep_penalty / 4;
    self->yields_since_loss = 0;
    self->spin_turns /= 64;
}

/* Spinning pays only on a core that nobody else wants, and a yield shows whether anybody does. Returns the time. */
static uint64_t yield_and_learn(struct thread *self)
{
    uint64_t now;
    enum yield_outcome outcome = yield_core(&self->yields, &now);
    if (self->yields_since_loss < YIELDS_THAT_FORGIVE)
        self->yields_since_loss++;
    if (outcome == YIELD_LOST_SLICE)
        note_lost_slice(self);
    else if (outcome == YIELD_CONTESTED)
        self->spin_turns /= 8;
    else if (self->spin_turns < MOST_SPIN_TURNS)
        self->spin_turns = 2 * self->spin_turns + 1;
    return now;
}

bool progress(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    bool happened = progress_turn(endpoint);
    endpoint_unlock(endpoint);
    if (watching())
        watch_turn(endpoint, happened);
    return user_code_run(endpoint) || happened;
}

void progress_found_nothing(void)
{
    struct thread *self = thread_self();
    if (unlikely(has_routes()) && self->empty_polls % TURNS_PER_LOOK_AROUND == TURNS_PER_LOOK_AROUND / 2)
        other_routes_turn(NULL);
    self->empty_polls++;
    if (self->empty_polls <= self->spin_turns)
        return;
    if (unlikely(has_routes())) {
        other_routes_turn(NULL);
        other_routes_run_user_code(NULL);
    }
    self->empty_polls = 0;
    if (scheduling_joins(endpoint_attached()) && scheduler_yield())
        return;
    if (thread_is_seeded()) /* its next call passes the baton */
        seed_note_vain_poll();
    else
        yield_and_learn(self);
}

void poll_withdraw(void)
{
    struct endpoint *endpoint = endpoint_at(current_thread->polling_on - 1);
    current_thread->polling_on = 0;
    if (!endpoint) /* the library has stopped since */
        return;
    endpoint_lock(endpoint);
    wait_report_withdraw(endpoint, &(int){endpoint->poll_record - 1});
    endpoint->poll_record = 0;
    endpoint_unlock(endpoint);
}

/* Its thread has one record at most. */
static COLD void report_poll(struct endpoint *endpoint, const struct awaited *awaited)
{
    struct thread *self = current_thread;
    if (self->polling_on && self->polling_on != endpoint->index + 1)
        return;
    endpoint_lock(endpoint);
    int place = endpoint->poll_record - 1;
    wait_report(endpoint, awaited, &place);
    endpoint->poll_record = place + 1;
    endpoint_unlock(endpoint);
    self->polling_on = endpoint->index + 1;
}

void poll_found_nothing(struct endpoint *endpoint, const struct awaited *awaited)
{
    struct thread *self = thread_self();
    uint64_t now = clock_coarse_nanoseconds();
    uint64_t earlier = self->polled_at;
    self->polled_at = now;
    if (now - earlier > POLL_BELIEVED_FOR)
        self->polling_since = now;
    if (unlikely(now != earlier && now - self->polling_since > longest_unreported_poll))
        report_poll(endpoint, awaited);
    progress_found_nothing();
}

static void arm(struct wait *wait)
{
    poll_succeeded(); /* or at least it has stopped polling */
    struct endpoint *endpoint = wait->endpoint;
    endpoint_lock(endpoint);
    wait->ticket = doorbell_arm(&endpoint->slot->doorbell, LISTENER_WAITER);
    bool is_idle = progress_prepare_sleep(endpoint);
    endpoint_unlock(endpoint);
    if (!is_idle)
        return;
    wait->naps_taken = 0;
    wait->mode = WAIT_ARMED;
    wait->has_slept = true;
}

/* Whether there may be work for it that will not ring its doorbell. */
static ALWAYS_INLINE bool must_nap(const struct wait *wait)
{
    const struct endpoint *endpoint = wait->endpoint;
    if (wait->naps || (endpoint->network && fabric.lacks_events))
        return true;
    if (user_tasks_are_queued(endpoint) || user_code_is_pending_elsewhere(endpoint))
        return true;
    return has_routes() && other_routes_are_busy(endpoint);
}

static uint64_t nap_time(const struct wait *wait)
{
    uint64_t nap = (clock_nanoseconds() - wait->idle_since) / 16;
    return min_size(max_size(nap, shortest_nap), longest_nap);
}

static uint64_t sleep_time(const struct wait *wait)
{
    if (wait->naps_taken < LENGTH_OF(naps_before_barrier))
        return naps_before_barrier[wait->naps_taken];
    return (uint64_t)settings.safety_net_ms * MILLISECONDS;
}

static void count_sleep(const struct endpoint *endpoint, uint64_t since)
{
    uint64_t nanoseconds = clock_nanoseconds() - since;
    atomic_fetch_add(&endpoint->slot->sleeps, 1);
    atomic_fetch_add(&endpoint->slot->sleep_time, nanoseconds);
    if (listening_for(EVENT_SLEEP))
        watch_event(EVENT_SLEEP, (struct event_fields){{endpoint->index, (int64_t)nanoseconds}});
}

static void sleep_once(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    endpoint_lock(endpoint);
    if (wait->naps_taken > 0)
        wait_report(endpoint, wait->awaited, &wait->record);
    bool is_idle = progress_prepare_sleep(endpoint); /* again, since a poll disarms the network */
    endpoint_unlock(endpoint);
    if (!is_idle)
        return;
    bool naps = must_nap(wait);
    _Atomic int *company = naps ? &endpoint->nappers : &endpoint->sleepers;
    uint64_t since = clock_nanoseconds();
    atomic_fetch_add(company, 1);
    if (doorbell_sleep(&endpoint->slot->doorbell, wait->ticket, naps ? nap_time(wait) : sleep_time(wait))) {
        wait->mode = WAIT_SPINNING;
        wait->was_woken = true;
    } else if (wait->naps_taken < LENGTH_OF(naps_before_barrier)) {
        wait->naps_taken++;
        if (wait->naps_taken == LENGTH_OF(naps_before_barrier))
            doorbell_barrier();
    }
    atomic_fetch_sub(company, 1);
    count_sleep(endpoint, since);
    if (atomic_load(&endpoint->slot->doorbell.calls))
        mailbox_nudge_helper();
}

/* Where no ring will tell it when to go on. False once it has polled for long. */
static bool poll_among_fibers(struct wait *wait)
{
    if (wait->idle_turns == 0)
        wait->idle_since = clock_nanoseconds();
    wait->idle_turns++;
    if (wait->idle_turns % TURNS_PER_LOOK_AROUND != 0 || clock_nanoseconds() - wait->idle_since < scheduler_patience())
        return scheduler_yield();
    scheduler_return_to_own_thread();
    return false;
}

enum next_step { LOOKS_AGAIN, POLLS, BLOCKS };

/* With the lock. A reader that makes room does not fence, and so may miss a fiber that has asked for it. */
static ALWAYS_INLINE enum next_step prepare_to_block(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    if (unlikely(quick_turn_skips_lanes(endpoint)) && progress_turn(endpoint))
        return LOOKS_AGAIN;
    if (likely(!endpoint->has_chores))
        return BLOCKS;
    if (!list_is_empty(&endpoint->backlogged))
        return POLLS;
    if (scheduler_would_spin(wait->idle_turns)) { /* and so need not have the network ring yet */
        wait->idle_turns++;
        return LOOKS_AGAIN;
    }
    return progress_prepare_sleep(endpoint) ? BLOCKS : LOOKS_AGAIN;
}

/* Hands the core to another rank, if that is how this thread waits now. */
static ALWAYS_INLINE bool give_way(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    if (!scheduling_joins(endpoint))
        return false;
    enum next_step step = POLLS;
    if (likely(scheduling_rings_caller(endpoint) && !must_nap(wait) && !has_polled_requests())) {
        endpoint_lock(endpoint);
        step = prepare_to_block(wait);
        counter_add(&endpoint->slot->times_given_way, 1);
        endpoint_unlock(endpoint);
    }
    if (step == LOOKS_AGAIN)
        return true;
    bool is_on_runner = step == BLOCKS ? scheduler_block(&wait->idle_turns) : poll_among_fibers(wait);
    if (unlikely(!is_on_runner)) {
        wait->mode = WAIT_YIELDING;
        wait->idle_since = clock_nanoseconds() - yielding_time;
    }
    return true;
}

static uint64_t next_late_packet(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    const struct late_packet *first = late_packet_first(endpoint);
    uint64_t time = first ? first->time : NEVER_DUE;
    endpoint_unlock(endpoint);
    return time;
}

static COLD void rest_without_baton(struct wait *wait)
{
    if (wait->mode != WAIT_ARMED) {
        wait->mode = WAIT_YIELDING;
        wait->idle_since = clock_nanoseconds();
        arm(wait);
        return;
    }
    struct baton_cue cue = {&wait->endpoint->slot->doorbell, wait->ticket, must_nap(wait),
                            next_late_packet(wait->endpoint)};
    baton_put_down(cue, wait->idle_turns == 0);
    wait->idle_turns = 1;
    wait->naps_taken = 1; /* so that it leaves a record, since it may not get to look again for long */
    sleep_once(wait);
    baton_pick_up();
    wait->mode = WAIT_YIELDING;
    wait->was_woken = false; /* it must not park with the baton */
}

static OUT_OF_LINE void rest(struct wait *wait)
{
    if (current_fiber && wait->mode == WAIT_SPINNING && give_way(wait))
        return;
    if (job_is_seeded() && thread_is_seeded()) {
        rest_without_baton(wait);
        return;
    }
    if (wait->mode == WAIT_ARMED) {
        sleep_once(wait);
        return;
    }
    if (unlikely(current_thread->sleeps_owed > 0)) {
        current_thread->sleeps_owed--;
        if (wait->mode == WAIT_SPINNING)
            wait->idle_since = clock_nanoseconds();
        wait->mode = WAIT_YIELDING;
        arm(wait);
        return;
    }
    uint64_t now = yield_and_learn(current_thread);
    if (wait->mode == WAIT_SPINNING) {
        wait->mode = WAIT_YIELDING;
        wait->idle_since = now;
    } else if (now - wait->idle_since > yielding_time) {
        arm(wait);
    }
}

_Atomic int polled_requests;

bool requests_poll(const MPI_Request requests[], int count)
{
    bool happened = false;
    for (int i = 0; i < count; i++) {
        struct request *request = (struct request *)requests[i];
        if (!handle_is_predefined(request) && request->class->poll)
            happened |= request->class->poll(request);
    }
    return happened;
}

/* Advances what no turn of its endpoint does. */
static OUT_OF_LINE bool look_around(const struct wait *wait)
{
    bool happened = false;
    if (has_routes())
        happened |= other_routes_turn(wait->endpoint);
    if (has_routes() && wait->mode != WAIT_SPINNING)
        happened |= other_routes_run_user_code(wait->endpoint);
    if (has_polled_requests() && wait->awaited)
        happened |= requests_poll(wait->awaited->requests, wait->awaited->request_count);
    return happened;
}

static ALWAYS_INLINE bool look_around_is_due(const struct wait *wait)
{
    return wait->idle_turns % TURNS_PER_LOOK_AROUND == TURNS_PER_LOOK_AROUND - 1 || wait->mode != WAIT_SPINNING;
}

static ALWAYS_INLINE void pause_unless(bool progressed, struct wait *wait)
{
    if (!progressed && unlikely(look_around_is_due(wait)))
        progressed = look_around(wait);
    if (progressed) {
        wait->mode = WAIT_SPINNING;
        wait->idle_turns = 0;
    } else if (unlikely(wait->mode != WAIT_SPINNING || wait->idle_turns >= thread_self()->spin_turns)) {
        rest(wait);
    } else if (++wait->idle_turns > TURNS_BEFORE_RELAXING) {
        cpu_relax();
    }
    if (watching())
        watch_turn(wait->endpoint, progressed);
}

void wait_pause(struct wait *wait, bool progressed)
{
    pause_unless(progressed, wait);
}

bool request_watch(struct request *request)
{
    if (request->class->completes_without_lock)
        return false;
    enum request_state state = request_state(request);
    if (state == REQUEST_ACTIVE)
        request->watcher = current_thread;
    return state != REQUEST_DONE;
}

/* With the lock. False if the wait may be over, or is of a kind that brings no alert. */
static bool watch_awaited(const struct wait *wait, struct parked *parked)
{
    const struct awaited *awaited = wait->awaited;
    if (awaited->is_probe) {
        parked->pattern = (struct envelope){awaited->comm->context, awaited->peer, awaited->tag};
        return !arrival_find(wait->endpoint, &parked->pattern);
    }
    int count = awaited->request_count;
    if (!awaited->any_will_do && count > 1)
        count = 1; /* the rest come later */
    for (int i = 0; i < count; i++) {
        struct request *request = (struct request *)awaited->requests[i];
        if (!handle_is_predefined(request) && (request->endpoint != wait->endpoint || !request_watch(request)))
            return false;
    }
    return count > 0;
}

/* With the lock, which it gives up meanwhile. One who may have to run the user's code does not park. */
static COLD void park(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    struct thread *self = current_thread;
    struct parked parked = {.thread = self};
    uint32_t alerts = thread_alert_count(self);
    bool may_run_user_code =
        self->started_user_code || atomic_load(&endpoint->user_operations) > 0 || user_code_is_pending_on_routes();
    if (wait->naps || may_run_user_code || !watch_awaited(wait, &parked))
        return;
    list_append(wait->awaited->is_probe ? &endpoint->parked_probers : &endpoint->parked_waiters, &parked.link);
    atomic_fetch_add(&endpoint->parked_count, 1);
    while (!user_code_is_pending_on_routes()) { /* after the count, which whoever starts such code reads */
        wait_report(endpoint, wait->awaited, &wait->record);
        atomic_store(&endpoint->last_thread, NULL);
        endpoint_unlock(endpoint);
        mailbox_wake_helper(job.process);
        uint64_t since = clock_nanoseconds();
        thread_await_alert(self, alerts, (uint64_t)settings.safety_net_ms * MILLISECONDS);
        count_sleep(endpoint, since);
        endpoint_lock(endpoint);
        if (thread_alert_count(self) != alerts || progress_turn(endpoint))
            break;
    }
    list_remove(&parked.link);
    atomic_fetch_sub(&endpoint->parked_count, 1);
    wait->mode = WAIT_SPINNING;
    wait->idle_turns = 0;
}

__attribute__((flatten)) void wait_turn(struct wait *wait)
{
    struct endpoint *endpoint = wait->endpoint;
    endpoint_lock(endpoint);
    bool progressed = likely(wait->mode == WAIT_SPINNING) ? progress_quick_turn(endpoint) : progress_turn(endpoint);
    if (unlikely(wait->was_woken) && endpoint->changed_hands)
        park(wait);
    endpoint_unlock(endpoint);
    pause_unless(user_code_run(endpoint) || progressed, wait);
}

void wait_end_after_sleep(struct wait *wait)
{
    endpoint_lock(wait->endpoint);
    wait_report_withdraw(wait->endpoint, &wait->record);
    endpoint_unlock(wait->endpoint);
}

static bool core_is_wanted(void)
{
    if (current_fiber)
        return scheduler_has_others();
    return current_thread->spin_turns < TURNS_PER_LOOK_AROUND && current_thread->sleeps_owed == 0;
}

bool wait_step_aside(struct endpoint *endpoint)
{
    if (watching() || !core_is_wanted())
        return false;
    if (current_fiber)
        counter_add(&endpoint->slot->times_given_way, 1);
    endpoint_unlock(endpoint);
    if (current_fiber)
        scheduler_step_aside();
    else
        yield_and_learn(current_thread);
    endpoint_lock(endpoint);
    return true;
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
