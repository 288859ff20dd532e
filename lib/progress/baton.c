#include "progress/baton.h"

#include "base/futex.h"
#include "base/memory.h"
#include "base/rank_host.h"
#include "base/seed.h"
#include "runtime/thread_state.h"

#include <unistd.h>

/* Until someone has been passed over. From then on the run may not repeat anyway, and should not crawl. */
static const uint64_t patience_with_blocked = 1 * SECONDS, patience_with_running = 10 * SECONDS;
static const uint64_t later_patience = 5 * MILLISECONDS;
/* A longer time between two looks was spent in a debugger. */
static const uint64_t longest_look = 10 * MILLISECONDS;
static const uint64_t time_of_vain_look = 100 * MICROSECONDS;

enum seat_state {
    SEAT_VACANT,  /* nobody waits for it: its thread has left, or has run for too long */
    SEAT_RUNNING, /* it has the baton, or has yet to ask for it */
    SEAT_BLOCKED, /* in the kernel, outside MPI */
    SEAT_READY,
    SEAT_WAITING,
};

/* It stays with its thread's record. */
struct seat {
    _Atomic uint32_t has_baton;
    _Atomic int depth; /* of calls within calls */

    /* Under the lock. */
    struct list link;
    enum seat_state state;
    int endpoint;
    pid_t thread_id;
    uint64_t time;
    struct baton_cue cue;
    uint64_t news_seen;
    bool has_woken;                    /* in its wait, and would like to look */
    uint64_t running_for, blocked_for; /* while others could have run */
};

struct seats_of_endpoint {
    int ever_taken;
    int attended; /* those that are neither vacant nor blocked */
};

static _Atomic uint64_t time_in_vain;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    struct list seats; /* that are not vacant */
    struct seats_of_endpoint *of_endpoint;
    int endpoints;
    int absent; /* endpoints that have not had a thread yet */
    uint64_t absent_for;
    uint64_t news; /* how often a thread has done more than look in vain */
    uint64_t last_look;
    bool is_stalled;
    bool has_passed_over;
} baton = {.seats = {&baton.seats, &baton.seats}};

static struct seat *seat_at(struct list *link)
{
    return CONTAINER_OF(link, struct seat, link);
}

static bool attends(enum seat_state state)
{
    return state != SEAT_VACANT && state != SEAT_BLOCKED;
}

static void set_state(struct seat *seat, enum seat_state state)
{
    if (seat->state == SEAT_VACANT && state != SEAT_VACANT)
        list_append(&baton.seats, &seat->link);
    if (seat->state != SEAT_VACANT && state == SEAT_VACANT)
        list_remove(&seat->link);
    baton.of_endpoint[seat->endpoint].attended += attends(state) - attends(seat->state);
    seat->state = state;
    seat->running_for = 0;
    seat->blocked_for = 0;
}

static void note_news(void)
{
    baton.news++;
    baton.is_stalled = false;
}

/* Choosing who runs */

static bool has_got_cue(const struct seat *seat)
{
    return doorbell_has_rung(seat->cue.bell, seat->cue.ticket) ||
           (seat->cue.any_news_will_do && seat->news_seen != baton.news);
}

static uint64_t time_to_go_on(const struct seat *seat)
{
    if (seat->state == SEAT_WAITING)
        return has_got_cue(seat) ? seat->time : seat->cue.due;
    return seat->state == SEAT_READY ? seat->time : NEVER_DUE;
}

static uint64_t time_to_look(const struct seat *seat)
{
    return seat->state == SEAT_WAITING && seat->has_woken ? seat->time : NEVER_DUE;
}

/* The seat is NULL if none is ever due. */
struct choice {
    struct seat *seat;
    uint64_t time;
};

static struct choice earliest(uint64_t (*time_of)(const struct seat *seat))
{
    struct choice best = {NULL, NEVER_DUE};
    LIST_FOR_EACH (link, &baton.seats) {
        struct seat *seat = seat_at(link);
        uint64_t time = time_of(seat);
        if (time < best.time || (time == best.time && best.seat && seat->endpoint < best.seat->endpoint))
            best = (struct choice){seat, time};
    }
    return best;
}

/* One that has come back to MPI may be blocked too, at our lock. */
static bool is_blocked_outside(const struct seat *seat, enum thread_state state)
{
    return state == THREAD_BLOCKED && atomic_load(&seat->depth) == 0;
}

/* A blocked thread that another has woken runs again at once, so the kernel's word on it is never late. */
static bool all_are_at_rest(void)
{
    LIST_FOR_EACH (link, &baton.seats) {
        struct seat *seat = seat_at(link);
        if (seat->state == SEAT_BLOCKED && !is_blocked_outside(seat, thread_state_of(seat->thread_id)))
            set_state(seat, SEAT_RUNNING);
        if (seat->state == SEAT_RUNNING)
            return false;
    }
    return baton.absent == 0;
}

static bool any_is_blocked(void)
{
    LIST_FOR_EACH (link, &baton.seats)
        if (seat_at(link)->state == SEAT_BLOCKED)
            return true;
    return false;
}

static void hand_to(struct seat *seat)
{
    bool may_sleep_on_bell = seat->state == SEAT_WAITING && !seat->has_woken;
    set_state(seat, SEAT_RUNNING);
    atomic_store(&seat->has_baton, true);
    if (may_sleep_on_bell && !doorbell_has_rung(seat->cue.bell, seat->cue.ticket))
        doorbell_wake(seat->cue.bell);
    if (seat != thread_self()->seat)
        futex_wake_all(&seat->has_baton);
}

/* A waiter whose sleep has merely run out looks only when nobody else can run, since that happens at no fixed time. */
static void pass_on(void)
{
    if (!all_are_at_rest())
        return;
    struct choice next = earliest(time_to_go_on);
    baton.is_stalled = !next.seat && !any_is_blocked();
    if (next.seat) {
        seed_advance_to(next.time);
        hand_to(next.seat);
        return;
    }
    struct seat *looker = earliest(time_to_look).seat;
    if (looker) {
        atomic_fetch_add(&time_in_vain, time_of_vain_look);
        hand_to(looker);
    }
}

static void await_baton(struct seat *seat)
{
    while (!atomic_load(&seat->has_baton))
        futex_wait(&seat->has_baton, false, 60 * SECONDS);
}

/* Seats */

void baton_start(int endpoints)
{
    pthread_mutex_lock(&lock);
    baton.of_endpoint = allocate_zeroed((size_t)endpoints, sizeof *baton.of_endpoint);
    baton.endpoints = endpoints;
    baton.absent = endpoints;
    baton.absent_for = 0;
    baton.is_stalled = false;
    pthread_mutex_unlock(&lock);
}

void baton_stop(void)
{
    pthread_mutex_lock(&lock);
    while (!list_is_empty(&baton.seats))
        set_state(seat_at(baton.seats.next), SEAT_VACANT);
    free(baton.of_endpoint);
    baton.of_endpoint = NULL;
    baton.endpoints = 0;
    baton.absent = 0;
    baton.is_stalled = false;
    pthread_mutex_unlock(&lock);
    seed_end_thread();
}

void baton_take_seat(const struct endpoint *endpoint)
{
    struct thread *self = thread_self();
    if (!self->seat)
        self->seat = allocate_zeroed(1, sizeof *self->seat);
    self->spin_turns = 0;
    pthread_mutex_lock(&lock);
    int place = baton.of_endpoint[endpoint->index].ever_taken++;
    if (place == 0 && baton.absent > 0)
        baton.absent--;
    self->seat->endpoint = endpoint->index;
    self->seat->thread_id = (pid_t)syscall(SYS_gettid);
    set_state(self->seat, SEAT_RUNNING);
    note_news();
    pthread_mutex_unlock(&lock);
    seed_begin_thread(endpoint->index, place);
}

void baton_leave_seat(void)
{
    struct seat *seat = thread_self()->seat;
    seed_end_thread();
    atomic_store(&seat->depth, 0);
    pthread_mutex_lock(&lock);
    set_state(seat, SEAT_VACANT);
    note_news();
    pass_on();
    pthread_mutex_unlock(&lock);
}

/* Calls and waits */

static void pass_until(uint64_t time)
{
    struct seat *seat = thread_self()->seat;
    pthread_mutex_lock(&lock);
    atomic_store(&seat->has_baton, false);
    seat->time = time;
    set_state(seat, SEAT_READY);
    note_news();
    pass_on();
    pthread_mutex_unlock(&lock);
    await_baton(seat);
}

void baton_enter_call(void)
{
    struct thread *self = thread_self();
    if (!atomic_load(&self->attached)) /* another thread may have freed the endpoints */
        seed_end_thread();
    if (thread_is_seeded() && atomic_fetch_add(&self->seat->depth, 1) == 0)
        pass_until(seed_plan_call());
}

void baton_leave_call(void)
{
    struct seat *seat = thread_self()->seat;
    if (thread_is_seeded() && atomic_load(&seat->depth) > 0) /* this call may have attached it */
        atomic_fetch_sub(&seat->depth, 1);
}

void baton_put_down(struct baton_cue cue, bool has_news)
{
    struct seat *seat = thread_self()->seat;
    pthread_mutex_lock(&lock);
    if (has_news)
        note_news();
    atomic_store(&seat->has_baton, false);
    seat->time = seed_now();
    seat->cue = cue;
    seat->news_seen = baton.news;
    seat->has_woken = false;
    set_state(seat, SEAT_WAITING);
    pass_on();
    pthread_mutex_unlock(&lock);
}

void baton_pick_up(void)
{
    struct seat *seat = thread_self()->seat;
    pthread_mutex_lock(&lock);
    seat->has_woken = true;
    pass_on();
    pthread_mutex_unlock(&lock);
    await_baton(seat);
}

uint64_t waiting_clock(void)
{
    return job_is_seeded() && thread_is_seeded() ? seed_now() + atomic_load(&time_in_vain) : clock_nanoseconds();
}

/* The helper's part */

bool baton_attends(const struct endpoint *endpoint)
{
    pthread_mutex_lock(&lock);
    bool is_attended =
        endpoint->index < baton.endpoints && baton.of_endpoint[endpoint->index].attended > 0 && !baton.is_stalled;
    pthread_mutex_unlock(&lock);
    return is_attended;
}

bool baton_is_stalled(void)
{
    pthread_mutex_lock(&lock);
    bool is_stalled = baton.is_stalled;
    pthread_mutex_unlock(&lock);
    return is_stalled;
}

static bool outlasts(uint64_t time, uint64_t patience)
{
    return time > (baton.has_passed_over ? later_patience : patience);
}

static void pass_over(struct seat *seat, enum seat_state state)
{
    bool is_blocked = state == SEAT_BLOCKED;
    if (!baton.has_passed_over)
        warning("WEFT_SCHEDULE=%d: rank %d has %s for %d s without a call to MPI, so the others go on beside it, and "
                "this run may not repeat",
                settings.seed, seat->endpoint, is_blocked ? "been blocked" : "run",
                (int)((is_blocked ? patience_with_blocked : patience_with_running) / SECONDS));
    baton.has_passed_over = true;
    set_state(seat, state);
}

static void watch_running(struct seat *seat, uint64_t elapsed)
{
    enum thread_state state = thread_state_of(seat->thread_id);
    seat->running_for += elapsed;
    seat->blocked_for = is_blocked_outside(seat, state) ? seat->blocked_for + elapsed : 0;
    if (state == THREAD_GONE)
        set_state(seat, SEAT_VACANT);
    else if (outlasts(seat->blocked_for, patience_with_blocked))
        pass_over(seat, SEAT_BLOCKED);
    else if (outlasts(seat->running_for, patience_with_running))
        pass_over(seat, SEAT_VACANT);
}

/* A thread rank is sure to come, but may be slow to start. An endpoint need never get a thread. */
static void watch_absent(uint64_t elapsed)
{
    baton.absent_for += elapsed;
    if (baton.absent_for > (ranks_are_hosted() ? patience_with_running : patience_with_blocked))
        baton.absent = 0;
}

void baton_watch(void)
{
    uint64_t now = clock_nanoseconds();
    pthread_mutex_lock(&lock);
    uint64_t elapsed = min_size(now - baton.last_look, longest_look);
    baton.last_look = now;
    if (earliest(time_to_go_on).seat || earliest(time_to_look).seat) {
        LIST_FOR_EACH (link, &baton.seats)
            if (seat_at(link)->state == SEAT_RUNNING)
                watch_running(seat_at(link), elapsed);
        if (baton.absent > 0)
            watch_absent(elapsed);
        pass_on();
    }
    pthread_mutex_unlock(&lock);
}
