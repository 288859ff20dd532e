/* Passive targets. MPI_Win_lock returns with the lock held. MPI_Win_lock_all locks this node's ranks at once, in rank
 * order, since loads and stores may follow; a rank on another node is locked by the first operation that goes there. */
#include "rma/epoch.h"

#include "base/clock.h"
#include "progress/wait.h"
#include "rma/lock.h"
#include "rma/switchboard.h"
#include "rma/visibility.h"

enum { FLUSHES_PER_TURN = 64 };

/* How long a shared request lets exclusive ones pass. One who holds a lock already is likelier to be in their way. */
static const uint64_t usual_patience = 50 * MILLISECONDS, patience_of_a_holder = 200 * MICROSECONDS;

THREAD_LOCAL unsigned flushes_until_turn;

static void attend(struct window *window)
{
    if (!progress(window->core.endpoint))
        progress_found_nothing();
}

/* For calls that a program may spin on without ever having to wait in them. */
static void attend_now_and_then(struct window *window)
{
    if (flushes_until_turn > 0) {
        flushes_until_turn--;
        return;
    }
    flushes_until_turn = FLUSHES_PER_TURN;
    attend(window);
}

static bool is_on_node(const struct target *target)
{
    return target->window->sites[target->rank].control != NULL;
}

static void lose_patience_after(struct target *target, uint64_t patience)
{
    struct comm_core *core = &target->window->core;
    struct awaited awaited = {.comm = core, .peer = target->rank, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(core->endpoint, &awaited);
    wait.naps = true;
    for (uint64_t deadline = clock_nanoseconds() + patience;
         atomic_load(&target->awaits_lock) && clock_nanoseconds() < deadline;)
        wait_turn(&wait);
    wait_end(&wait);

    endpoint_lock(core->endpoint);
    if (atomic_load(&target->awaits_lock))
        notice_send(target->window, target->rma_peer->peer, (struct notice){.kind = NOTICE_IMPATIENT});
    endpoint_unlock(core->endpoint);
}

static void acquire(struct target *target, enum lock_kind kind, uint64_t patience)
{
    struct window *window = target->window;
    target->lock_kind = kind;
    if (is_on_node(target)) {
        lock_acquire_on_node(window, target->rank, kind, patience);
        return;
    }
    endpoint_lock(window->core.endpoint);
    origin_ask_for_lock(target, kind);
    endpoint_unlock(window->core.endpoint);
    if (kind == LOCK_SHARED)
        lose_patience_after(target, patience);
    origin_complete(target, COMPLETE_LOCALLY); /* earlier epochs have reported their errors */
}

/* An unlock for another node travels behind the puts. One on this node takes effect at once, so they must be there
 * first. */
static int release(struct target *target)
{
    struct window *window = target->window;
    int refusal = origin_complete(target, is_on_node(target) ? COMPLETE_AT_TARGET : COMPLETE_BEFORE_NOTICE);
    endpoint_lock(window->core.endpoint);
    if (is_on_node(target))
        lock_release_on_node(window, target->rank, target->lock_kind);
    else
        origin_unlock(target);
    endpoint_unlock(window->core.endpoint);
    return is_on_node(target) ? refusal : first_error(refusal, origin_complete(target, COMPLETE_AT_TARGET));
}

static int begin_locking(struct target *target)
{
    struct window *window = target->window;
    if (epoch_is_open(window) && window_epoch(window) != EPOCH_LOCKS)
        return error_in_epoch(window, "a lock cannot be taken");
    if (target->hold != HOLD_NONE)
        return fail(MPI_ERR_RMA_SYNC, "rank %d is already locked by this origin", target->rank);
    if (target->rank == window->core.rank && window->exposed)
        return fail(MPI_ERR_RMA_SYNC, "rank %d cannot be locked while MPI_Win_post exposes it", target->rank);
    target->hold = HOLD_CHANGING;
    window->lock_count++;
    window_set_epoch(window, EPOCH_LOCKS);
    return MPI_SUCCESS;
}

int epoch_lock(struct window *window, int lock_type, int rank, int assertions)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return fail(MPI_ERR_LOCKTYPE, "the lock type %d is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", lock_type);
    TRY(window_check_rank(window, rank));
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK, "MPI_MODE_NOCHECK"));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct endpoint *endpoint = window->core.endpoint;
    endpoint_lock(endpoint);
    struct target *target = target_at(window, rank);
    uint64_t patience = window->lock_count > 0 ? patience_of_a_holder : usual_patience;
    int error = begin_locking(target);
    endpoint_unlock(endpoint);
    TRY(error);
    if (!(assertions & MPI_MODE_NOCHECK))
        acquire(target, lock_type == MPI_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE, patience);
    endpoint_lock(endpoint);
    target->hold = assertions & MPI_MODE_NOCHECK ? HOLD_UNCHECKED : HOLD_TAKEN;
    atomic_store_explicit(&window->last_locked, rank, memory_order_relaxed);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static int begin_unlocking(struct window *window, int rank, struct target **target, enum hold *hold)
{
    if (window_epoch(window) == EPOCH_LOCK_ALL)
        return error_in_epoch(window, "one rank cannot be unlocked");
    *target = target_find(window, rank);
    if (!*target || (*target)->hold <= HOLD_CHANGING)
        return fail(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    *hold = (*target)->hold;
    (*target)->hold = HOLD_CHANGING;
    if (window_is_last_locked(window, rank))
        atomic_store_explicit(&window->last_locked, NO_RANK, memory_order_relaxed);
    return MPI_SUCCESS;
}

int epoch_unlock(struct window *window, int rank)
{
    TRY(window_check_rank(window, rank));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct endpoint *endpoint = window->core.endpoint;
    struct target *target = NULL;
    enum hold hold = HOLD_NONE;
    endpoint_lock(endpoint);
    int error = begin_unlocking(window, rank, &target, &hold);
    endpoint_unlock(endpoint);
    TRY(error);
    int refusal = hold == HOLD_TAKEN ? release(target) : origin_complete(target, COMPLETE_AT_TARGET);
    publish_stores();
    endpoint_lock(endpoint);
    target->hold = HOLD_NONE;
    if (--window->lock_count == 0)
        window_set_epoch(window, EPOCH_NONE);
    endpoint_unlock(endpoint);
    attend_now_and_then(window);
    return refusal;
}

/* Queues once, holding nothing else, at each lock where we overtook. */
static void let_the_overtaken_pass(struct window *window)
{
    for (;;) {
        endpoint_lock(window->core.endpoint);
        struct list *link = list_pop(&window->overtaken);
        endpoint_unlock(window->core.endpoint);
        if (!link)
            return;
        struct target *target = CONTAINER_OF(link, struct target, lock_link);
        target->overtook = false;
        acquire(target, LOCK_SHARED, usual_patience);
        release(target);
    }
}

int epoch_lock_all(struct window *window, int assertions)
{
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK, "MPI_MODE_NOCHECK"));
    TRY(epoch_require_none(window));
    window->lock_all_unchecked = assertions & MPI_MODE_NOCHECK;
    if (!window->lock_all_unchecked) {
        let_the_overtaken_pass(window);
        for (int i = 0; i < window->placement->node_size; i++)
            lock_acquire_on_node(window, window->placement->node_ranks[i], LOCK_SHARED, usual_patience);
    }
    window_set_epoch(window, EPOCH_LOCK_ALL);
    return window->lock_all_unchecked ? MPI_SUCCESS : origin_call_on_few(window, epoch_enter_target);
}

static void leave_hosts(struct window *window)
{
    for (struct list *link; (link = list_pop(&window->hosts));) {
        struct target *target = CONTAINER_OF(link, struct target, lock_link);
        origin_unlock(target);
        target->hold = HOLD_NONE;
        if (target->overtook)
            list_append(&window->overtaken, link);
    }
}

int epoch_unlock_all(struct window *window)
{
    if (window_epoch(window) != EPOCH_LOCK_ALL)
        return error_in_epoch(window, "there is no MPI_Win_lock_all to end");
    struct endpoint *endpoint = window->core.endpoint;
    int refusal = origin_complete_all(window, COMPLETE_BEFORE_NOTICE);
    endpoint_lock(endpoint);
    leave_hosts(window);
    endpoint_unlock(endpoint);
    refusal = first_error(refusal, origin_complete_all(window, COMPLETE_AT_TARGET));
    publish_stores();
    endpoint_lock(endpoint);
    for (int i = 0; i < window->placement->node_size && !window->lock_all_unchecked; i++)
        lock_release_on_node(window, window->placement->node_ranks[i], LOCK_SHARED);
    window_set_epoch(window, EPOCH_NONE);
    endpoint_unlock(endpoint);
    attend_now_and_then(window);
    return refusal;
}

static int require_passive_epoch(const struct window *window)
{
    enum epoch epoch = window_epoch(window);
    return epoch == EPOCH_LOCKS || epoch == EPOCH_LOCK_ALL ? MPI_SUCCESS
                                                           : error_in_epoch(window, "a flush needs a lock");
}

int epoch_flush(struct window *window, int rank, enum completion completion)
{
    TRY(window_check_rank(window, rank));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    TRY(require_passive_epoch(window));
    TRY(epoch_check_access(window, rank, false));
    endpoint_lock(window->core.endpoint);
    struct target *target = target_find(window, rank);
    endpoint_unlock(window->core.endpoint);
    int refusal = target ? origin_complete(target, completion) : MPI_SUCCESS;
    publish_stores();
    attend_now_and_then(window);
    return refusal;
}

int epoch_flush_all(struct window *window, enum completion completion)
{
    TRY(require_passive_epoch(window));
    int refusal = origin_complete_all(window, completion);
    publish_stores();
    attend_now_and_then(window);
    return refusal;
}

/* There is one copy of the memory, so this is a fence. Programs poll their window with it, so it also serves. */
void epoch_sync(struct window *window)
{
    atomic_thread_fence(memory_order_seq_cst);
    window_show_order(window);
    attend(window);
}
