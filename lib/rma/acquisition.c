#include "rma/acquisition.h"

#include "base/clock.h"
#include "progress/baton.h"
#include "progress/wait.h"
#include "rma/deadlock.h"
#include "rma/failure.h"
#include "rma/lock.h"
#include "rma/origin.h"
#include "rma/rma_peer.h"

#define NO_TIME_LIMIT UINT64_MAX

/* How long a shared request lets exclusive ones pass. One who holds a lock already is likelier to be in their way. */
static const uint64_t usual_patience = 50 * MILLISECONDS, patience_of_a_holder = 200 * MICROSECONDS;

static const uint64_t first_deadlock_search = 100 * MILLISECONDS;

struct acquisition {
    struct window *window;
    int rank;
    enum lock_kind kind;
    struct target *target; /* may be NULL on this node */
    uint64_t patience;
    uint64_t time_limit;
    bool may_deadlock;
    struct lock_place place; /* on this node */
};

static bool is_on_node(const struct acquisition *acquisition)
{
    return acquisition->window->sites[acquisition->rank].control != NULL;
}

static bool is_granted(struct acquisition *acquisition)
{
    if (is_on_node(acquisition))
        return lock_try_to_enter(&acquisition->place);
    return !atomic_load(&acquisition->target->awaits_lock);
}

static void overtake(struct acquisition *acquisition)
{
    struct window *window = acquisition->window;
    if (is_on_node(acquisition)) {
        lock_overtake(window, &acquisition->place);
        return;
    }
    endpoint_lock(window->core.endpoint);
    if (atomic_load(&acquisition->target->awaits_lock))
        notice_send(window, acquisition->target->rma_peer->peer, (struct notice){.kind = NOTICE_IMPATIENT});
    endpoint_unlock(window->core.endpoint);
}

/* False if the time ran out, or the window is broken. On another node, the target sees to that. */
static bool await_grant(struct acquisition *acquisition)
{
    struct window *window = acquisition->window;
    bool on_node = is_on_node(acquisition);
    bool will_be_woken = !on_node || lock_announce_wait(window, acquisition->rank, &acquisition->place);
    bool is_patient = acquisition->kind == LOCK_SHARED && (!on_node || acquisition->place.ticket > 0);
    bool watches_the_clock = acquisition->may_deadlock || acquisition->time_limit != NO_TIME_LIMIT;
    uint64_t since = waiting_clock();
    uint64_t next_search = first_deadlock_search;

    struct awaited awaited = {
        .comm = &window->core, .peer = on_node ? MPI_ANY_SOURCE : acquisition->rank, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(window->core.endpoint, &awaited);
    bool granted = is_granted(acquisition);
    for (uint64_t waited = 0; !granted && waited <= acquisition->time_limit; waited = waiting_clock() - since) {
        if (on_node && window_is_broken(window))
            break;
        if (is_patient && waited > acquisition->patience) {
            is_patient = false;
            overtake(acquisition);
        } else if (acquisition->may_deadlock && waited > next_search) {
            next_search *= 2;
            deadlock_search(acquisition->target);
        } else {
            wait.naps = is_patient || watches_the_clock || !will_be_woken;
            wait_turn(&wait);
        }
        granted = is_granted(acquisition);
    }
    wait_end(&wait);
    if (on_node)
        lock_end_wait(window, &acquisition->place);
    return granted;
}

static bool acquire_on_node(struct acquisition *acquisition)
{
    struct window *window = acquisition->window;
    acquisition->place = lock_take_place(window->sites[acquisition->rank].control, acquisition->kind);
    if (lock_try_to_enter(&acquisition->place) || await_grant(acquisition)) {
        window_show_order(window);
        return true;
    }
    endpoint_lock(window->core.endpoint);
    lock_leave_place(window, acquisition->rank, &acquisition->place);
    endpoint_unlock(window->core.endpoint);
    return false;
}

int acquire_lock(struct target *target, enum lock_kind kind, bool holds_others)
{
    struct acquisition acquisition = {.window = target->window,
                                      .rank = target->rank,
                                      .kind = kind,
                                      .target = target,
                                      .patience = holds_others ? patience_of_a_holder : usual_patience,
                                      .time_limit = NO_TIME_LIMIT,
                                      .may_deadlock = holds_others};
    TRY(window_check_alive(target->window, target->rank));
    if (is_on_node(&acquisition))
        return acquire_on_node(&acquisition) ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED;
    struct endpoint *endpoint = target->window->core.endpoint;
    endpoint_lock(endpoint);
    origin_ask_for_lock(target, kind);
    endpoint_unlock(endpoint);
    await_grant(&acquisition);
    int error = origin_complete(target, COMPLETE_LOCALLY);
    return error_is_failure(error) ? error : MPI_SUCCESS; /* earlier epochs have reported their errors */
}

static int node_rank_at(const struct window *window, int place)
{
    return window->placement->node_ranks[place % window->placement->node_size];
}

/* Goes round the node's ranks from `first`, for which it waits without limit. Returns how many it has locked. */
static int acquire_in_turn(struct window *window, int first, uint64_t time_limit)
{
    int count = window->placement->node_size;
    for (int held = 0; held < count; held++) {
        struct acquisition acquisition = {.window = window,
                                          .rank = node_rank_at(window, first + held),
                                          .kind = LOCK_SHARED,
                                          .patience = usual_patience,
                                          .time_limit = held == 0 ? NO_TIME_LIMIT : time_limit};
        if (!acquire_on_node(&acquisition))
            return held;
    }
    return count;
}

/* After each failure it lets go of all, and starts with the lock that it missed. The limit grows, so that busy locks
 * cannot starve it. */
int acquire_locks_on_node(struct window *window)
{
    int count = window->placement->node_size;
    int first = 0;
    for (uint64_t time_limit = patience_of_a_holder;; time_limit += time_limit / 2) {
        int held = acquire_in_turn(window, first, time_limit);
        if (held == count)
            return MPI_SUCCESS;
        endpoint_lock(window->core.endpoint);
        for (int place = first; place < first + held; place++)
            lock_release_on_node(window, node_rank_at(window, place), LOCK_SHARED);
        endpoint_unlock(window->core.endpoint);
        if (window_is_broken(window))
            return MPIX_ERR_PROC_FAILED;
        first = (first + held) % count;
    }
}
