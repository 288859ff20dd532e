/* The rules that all kinds of epoch share. */
#include "rma/epoch.h"

int check_assertions(int assertions, int allowed, const char *allowed_names)
{
    if (assertions & ~allowed)
        return fail(MPI_ERR_ASSERT, "the assertion %d is not 0 or made of %s", assertions, allowed_names);
    return MPI_SUCCESS;
}

int error_in_epoch(const struct window *window, const char *refused)
{
    static const char *const states[] = {
        [EPOCH_NONE] = "no access epoch is open",
        [EPOCH_FENCED] = "the last synchronization was MPI_Win_fence",
        [EPOCH_START] = "the epoch of MPI_Win_start is open until MPI_Win_complete",
        [EPOCH_LOCKS] = "an epoch of MPI_Win_lock is open until MPI_Win_unlock",
        [EPOCH_FENCE] = "operations since MPI_Win_fence keep its epoch open until the next fence",
        [EPOCH_LOCK_ALL] = "the epoch of MPI_Win_lock_all is open until MPI_Win_unlock_all",
    };
    return fail(MPI_ERR_RMA_SYNC, "%s: %s", refused, states[window_epoch(window)]);
}

int epoch_require_none(struct window *window)
{
    if (epoch_is_open(window))
        return error_in_epoch(window, "the window is in use");
    endpoint_lock(window->core.endpoint);
    bool exposed = window->exposed;
    endpoint_unlock(window->core.endpoint);
    if (exposed)
        return fail(MPI_ERR_RMA_SYNC, "the window is in use: the epoch of MPI_Win_post is open until MPI_Win_wait");
    return MPI_SUCCESS;
}

int epoch_check_access(struct window *window, int rank, bool has_request)
{
    enum epoch epoch = window_epoch(window);
    if (epoch == EPOCH_LOCK_ALL || window_is_last_locked(window, rank))
        return MPI_SUCCESS;
    if (epoch == EPOCH_NONE)
        return fail(MPI_ERR_RMA_SYNC, "no epoch is open for an access to rank %d; fence, start or lock first", rank);
    if (has_request && epoch != EPOCH_LOCKS)
        return error_in_epoch(window, "a request-based operation needs a lock");
    if (epoch == EPOCH_FENCED || epoch == EPOCH_FENCE)
        return MPI_SUCCESS;
    endpoint_lock(window->core.endpoint);
    const struct target *target = target_find(window, rank);
    bool is_open = false;
    if (target)
        is_open = epoch == EPOCH_START ? target->started : target_is_locked(target);
    endpoint_unlock(window->core.endpoint);
    if (is_open)
        return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_SYNC, "rank %d is not %s", rank,
                epoch == EPOCH_START ? "in the group given to MPI_Win_start" : "locked");
}

void epoch_enter_target(struct target *target)
{
    struct window *window = target->window;
    if (window_epoch(window) == EPOCH_LOCK_ALL && !window->lock_all_unchecked && target->hold == HOLD_NONE &&
        !window->sites[target->rank].control) {
        target->hold = HOLD_TAKEN;
        target->lock_kind = LOCK_OVERTAKING;
        list_append(&window->late_locks, &target->lock_link);
        origin_ask_for_lock(target, LOCK_OVERTAKING);
    }
}

void epoch_note_access(struct window *window)
{
    if (window_epoch(window) == EPOCH_FENCED)
        window_set_epoch(window, EPOCH_FENCE); /* without the lock: threads that race here all store the same */
}
