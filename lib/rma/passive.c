/* Passive targets. MPI_Win_lock returns with the lock held. MPI_Win_lock_all locks this node's ranks at once,
 * since loads and stores may follow; a rank on another node is locked by the first operation that goes there. */
#include "rma/epoch.h"

#include "progress/wait.h"
#include "rma/acquisition.h"
#include "rma/failure.h"
#include "rma/lock.h"
#include "rma/visibility.h"

enum { FLUSHES_PER_TURN = 64 };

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
    if (is_on_node(target))
        return refusal;
    return first_error(refusal, origin_complete(target, COMPLETE_AT_TARGET));
}

static int begin_locking(struct target *target, enum lock_kind kind)
{
    struct window *window = target->window;
    if (epoch_is_open(window) && window_epoch(window) != EPOCH_LOCKS)
        return error_in_epoch(window, "a lock cannot be taken");
    if (target->hold != HOLD_NONE)
        return fail(MPI_ERR_RMA_SYNC, "rank %d is already locked by this origin", target->rank);
    if (target->rank == window->core.rank && window->exposed)
        return fail(MPI_ERR_RMA_SYNC, "rank %d cannot be locked while MPI_Win_post exposes it", target->rank);
    target->hold = HOLD_ACQUIRING;
    target->lock_kind = kind;
    target->locker = thread_self();
    target->search = 0;
    window->lock_count++;
    window_set_epoch(window, EPOCH_LOCKS);
    return MPI_SUCCESS;
}

static void end_hold(struct target *target)
{
    struct window *window = target->window;
    endpoint_lock(window->core.endpoint);
    target->hold = HOLD_NONE;
    if (--window->lock_count == 0)
        window_set_epoch(window, EPOCH_NONE);
    endpoint_unlock(window->core.endpoint);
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
    enum lock_kind kind = lock_type == MPI_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE;
    bool holds_others = window->lock_count > 0;
    int error = begin_locking(target, kind);
    endpoint_unlock(endpoint);
    TRY(error);
    if (!(assertions & MPI_MODE_NOCHECK))
        error = acquire_lock(target, kind, holds_others);
    if (unlikely(error != MPI_SUCCESS)) {
        end_hold(target);
        return error;
    }
    endpoint_lock(endpoint);
    target->hold = assertions & MPI_MODE_NOCHECK ? HOLD_UNCHECKED : HOLD_TAKEN;
    atomic_store_explicit(&window->last_locked, rank, memory_order_relaxed);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static int begin_unlocking(struct window *window, int rank, struct target **target, enum hold *hold)
{
    if (window_epoch(window) == EPOCH_LOCK_ALL)
        return error_never_success(error_in_epoch(window, "one rank cannot be unlocked"));
    *target = target_find(window, rank);
    if (!*target || !target_is_locked(*target))
        return fail(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    *hold = (*target)->hold;
    (*target)->hold = HOLD_RELEASING;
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
    end_hold(target);
    attend_now_and_then(window);
    return first_error(refusal, window_check_alive(window, rank));
}

/* Queues once, holding nothing else, at each lock where we overtook. */
static void let_the_overtaken_pass(struct window *window)
{
    for (;;) {
        endpoint_lock(window->core.endpoint);
        struct list *link = list_pop(&window->overtaken);
        struct target *target = link ? CONTAINER_OF(link, struct target, lock_link) : NULL;
        if (target) {
            target->overtook = false;
            target->lock_kind = LOCK_SHARED;
        }
        endpoint_unlock(window->core.endpoint);
        if (!target)
            return;
        if (acquire_lock(target, LOCK_SHARED, false) == MPI_SUCCESS)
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
        TRY(acquire_locks_on_node(window));
    }
    window_set_epoch(window, EPOCH_LOCK_ALL);
    return window->lock_all_unchecked ? MPI_SUCCESS : origin_call_on_few(window, epoch_enter_target);
}

static void release_late_locks(struct window *window)
{
    while (!list_is_empty(&window->late_locks)) {
        struct list *link = list_pop(&window->late_locks);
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
    release_late_locks(window);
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
    if (epoch != EPOCH_LOCKS && epoch != EPOCH_LOCK_ALL)
        return error_in_epoch(window, "a flush needs a lock");
    return MPI_SUCCESS;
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
    return first_error(refusal, window_check_alive(window, rank));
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
