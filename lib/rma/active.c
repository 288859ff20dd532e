/* Active targets. A fence completes this rank's operations at their targets and then meets the other ranks. A post
 * and a complete are each one notice to each partner; a complete follows its operations, so it needs no answer. */
#include "rma/epoch.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "progress/wait.h"
#include "rma/failure.h"
#include "rma/rma_peer.h"
#include "rma/visibility.h"

int epoch_fence(struct window *window, int assertions)
{
    TRY(check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED,
                         "MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED"));
    if (window_epoch(window) != EPOCH_FENCE)
        TRY(epoch_require_none(window));
    int refusal = origin_complete_all(window, COMPLETE_AT_TARGET);
    publish_stores();
    window_show_order(window);
    if (error_is_failure(refusal)) /* the barrier must not tell the others that our operations are done */
        return refusal;
    TRY(coll_barrier(&window->core, BOTH_SIDES));
    window_show_order(window);
    window_set_epoch(window, assertions & MPI_MODE_NOSUCCEED ? EPOCH_NONE : EPOCH_FENCED);
    return refusal;
}

static int rank_in_window(const struct window *window, const struct roster *group, int member)
{
    return roster_rank_of(window->core.local, group->addresses[member]);
}

static int check_group(const struct window *window, const struct roster *group)
{
    for (int member = 0; member < group->size; member++)
        if (rank_in_window(window, group, member) == MPI_UNDEFINED)
            return fail(MPI_ERR_GROUP, "rank %d of the group is not in the window's group", member);
    return MPI_SUCCESS;
}

static void notify(struct window *window, int rank, enum notice_kind kind)
{
    notice_send(window, comm_core_peer(&window->core, rank), (struct notice){.kind = (uint16_t)kind});
}

static int expose(struct window *window, const struct roster *origins)
{
    const struct target *self = target_find(window, window->core.rank);
    if (window->exposed)
        return fail(MPI_ERR_RMA_SYNC, "the epoch of an earlier MPI_Win_post is open until MPI_Win_wait");
    if (window_epoch(window) >= EPOCH_FENCE || (self && self->hold != HOLD_NONE))
        return error_in_epoch(window, "the window cannot be exposed");
    window_show_order(window);
    window->exposed = true;
    window->exposed_to = origins->size;
    /* Also under MPI_MODE_NOCHECK, so that the counts stay right whatever the origins assert. */
    for (int member = 0; member < origins->size; member++)
        notify(window, rank_in_window(window, origins, member), NOTICE_POST);
    return MPI_SUCCESS;
}

int epoch_post(struct window *window, const struct roster *origins, int assertions)
{
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT,
                         "MPI_MODE_NOCHECK, MPI_MODE_NOSTORE and MPI_MODE_NOPUT"));
    TRY(check_group(window, origins));
    endpoint_lock(window->core.endpoint);
    int error = expose(window, origins);
    endpoint_unlock(window->core.endpoint);
    return error;
}

static int open_access(struct window *window, const struct roster *targets)
{
    if (epoch_is_open(window))
        return error_in_epoch(window, "another epoch cannot start");
    window_set_epoch(window, EPOCH_START);
    window_show_order(window);
    window->started_count = targets->size;
    window->started = reallocate(window->started, (size_t)targets->size, sizeof *window->started);
    for (int member = 0; member < targets->size; member++) {
        struct target *target = target_at(window, rank_in_window(window, targets, member));
        target->started = true;
        atomic_fetch_sub_explicit(&target->posts, 1, memory_order_relaxed); /* only counts */
        window->started[member] = target;
    }
    return MPI_SUCCESS;
}

static bool has_posted(const struct target *target)
{
    return atomic_load_explicit(&target->posts, memory_order_acquire) >= 0; /* pairs with handle_notice() */
}

static COLD int give_up_access(struct window *window)
{
    endpoint_lock(window->core.endpoint);
    for (int member = 0; member < window->started_count; member++)
        window->started[member]->started = false;
    window_set_epoch(window, EPOCH_NONE);
    endpoint_unlock(window->core.endpoint);
    return MPIX_ERR_PROC_FAILED;
}

int epoch_start(struct window *window, const struct roster *targets, int assertions)
{
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK, "MPI_MODE_NOCHECK"));
    TRY(check_group(window, targets));
    endpoint_lock(window->core.endpoint);
    int error = open_access(window, targets);
    endpoint_unlock(window->core.endpoint);
    if (error != MPI_SUCCESS || assertions & MPI_MODE_NOCHECK)
        return error;
    for (int member = 0; member < targets->size; member++) {
        const struct target *target = window->started[member];
        struct awaited awaited = {.comm = &window->core, .peer = target->rank, .tag = MPI_ANY_TAG};
        struct wait wait = wait_on(window->core.endpoint, &awaited);
        while (!has_posted(target) && !window_is_broken(window))
            wait_turn(&wait);
        wait_end(&wait);
        if (!has_posted(target))
            return give_up_access(window);
    }
    window_show_order(window);
    return MPI_SUCCESS;
}

int epoch_complete(struct window *window)
{
    if (window_epoch(window) != EPOCH_START)
        return error_in_epoch(window, "there is no MPI_Win_start to complete");
    /* Only a target knows whether a dynamic window's operations are in range, so there we wait to hear. */
    bool is_dynamic = window->own.flavor == MPI_WIN_FLAVOR_DYNAMIC;
    int refusal = origin_complete_all(window, is_dynamic ? COMPLETE_AT_TARGET : COMPLETE_BEFORE_NOTICE);
    publish_stores();
    window_show_order(window);
    endpoint_lock(window->core.endpoint);
    for (int member = 0; member < window->started_count; member++) {
        window->started[member]->started = false;
        if (!window->started[member]->is_lost) /* it would take the epoch for whole */
            notify(window, window->started[member]->rank, NOTICE_COMPLETE);
    }
    window_set_epoch(window, EPOCH_NONE);
    endpoint_unlock(window->core.endpoint);
    return refusal;
}

static int count_origins(struct window *window, int *origins)
{
    endpoint_lock(window->core.endpoint);
    bool exposed = window->exposed;
    *origins = window->exposed_to;
    endpoint_unlock(window->core.endpoint);
    if (!exposed)
        return fail(MPI_ERR_RMA_SYNC, "no epoch of MPI_Win_post is open");
    return MPI_SUCCESS;
}

static bool exposure_is_complete(const struct window *window, int origins)
{
    return atomic_load_explicit(&window->completions, memory_order_acquire) >= origins; /* pairs with handle_notice() */
}

static void end_exposure(struct window *window, int origins)
{
    endpoint_lock(window->core.endpoint);
    atomic_fetch_sub_explicit(&window->completions, origins, memory_order_relaxed); /* only counts */
    window->exposed = false;
    window_show_order(window);
    endpoint_unlock(window->core.endpoint);
}

int epoch_wait(struct window *window)
{
    int origins;
    TRY(count_origins(window, &origins));
    struct awaited awaited = {.comm = &window->core, .peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(window->core.endpoint, &awaited);
    while (!exposure_is_complete(window, origins) && !window_is_broken(window))
        wait_turn(&wait);
    wait_end(&wait);
    if (!exposure_is_complete(window, origins))
        return MPIX_ERR_PROC_FAILED;
    end_exposure(window, origins);
    return MPI_SUCCESS;
}

int epoch_test(struct window *window, int *flag)
{
    int origins;
    TRY(count_origins(window, &origins));
    bool progressed = progress(window->core.endpoint);
    *flag = exposure_is_complete(window, origins);
    if (*flag)
        end_exposure(window, origins);
    else if (!progressed)
        progress_found_nothing();
    return !*flag && window_is_broken(window) ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
}
