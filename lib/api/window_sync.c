/* Synchronization of one-sided communication. */
#include "api/window.h"
#include "comm/group.h"
#include "rma/late_copies.h"
#include "rma/shortcut.h"

/* For the calls that complete operations. */
static int resolve_and_land(MPI_Win win, struct window **window)
{
    TRY(window_resolve(win, window));
    if (job_is_seeded())
        late_copies_land(*window);
    return MPI_SUCCESS;
}

static int fence(int assertions, MPI_Win win)
{
    struct window *window;
    TRY(resolve_and_land(win, &window));
    return epoch_fence(window, assertions);
}

int PMPI_Win_fence(int assert, MPI_Win win)
{
    return ON_WIN(win, BLOCKING(fence(assert, win)));
}

static int open_epoch(int (*open)(struct window *, const struct roster *, int), MPI_Group handle, int assertions,
                      MPI_Win win)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    struct group *group;
    TRY(group_resolve(handle, &group));
    return open(window, group->roster, assertions);
}

int PMPI_Win_post(MPI_Group group, int assert, MPI_Win win)
{
    return ON_WIN(win, open_epoch(epoch_post, group, assert, win));
}

int PMPI_Win_start(MPI_Group group, int assert, MPI_Win win)
{
    return ON_WIN(win, BLOCKING(open_epoch(epoch_start, group, assert, win)));
}

static int end_access(MPI_Win win)
{
    struct window *window;
    TRY(resolve_and_land(win, &window));
    return epoch_complete(window);
}

int PMPI_Win_complete(MPI_Win win)
{
    return ON_WIN(win, BLOCKING(end_access(win)));
}

static int end_exposure(MPI_Win win)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return epoch_wait(window);
}

int PMPI_Win_wait(MPI_Win win)
{
    return ON_WIN(win, BLOCKING(end_exposure(win)));
}

static int test(MPI_Win win, int *flag)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    REQUIRE_POINTER(flag);
    return epoch_test(window, flag);
}

int PMPI_Win_test(MPI_Win win, int *flag)
{
    return ON_WIN(win, test(win, flag));
}

static int lock(int lock_type, int rank, int assertions, MPI_Win win)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return epoch_lock(window, lock_type, rank, assertions);
}

int PMPI_Win_lock(int lock_type, int rank, int assert, MPI_Win win)
{
    return ON_WIN(win, BLOCKING(lock(lock_type, rank, assert, win)));
}

static int unlock(int rank, MPI_Win win)
{
    struct window *window;
    TRY(resolve_and_land(win, &window));
    return epoch_unlock(window, rank);
}

int PMPI_Win_unlock(int rank, MPI_Win win)
{
    return ON_WIN(win, BLOCKING(unlock(rank, win)));
}

static int lock_all(int assertions, MPI_Win win)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return epoch_lock_all(window, assertions);
}

int PMPI_Win_lock_all(int assert, MPI_Win win)
{
    return ON_WIN(win, BLOCKING(lock_all(assert, win)));
}

static int unlock_all(MPI_Win win)
{
    struct window *window;
    TRY(resolve_and_land(win, &window));
    return epoch_unlock_all(window);
}

int PMPI_Win_unlock_all(MPI_Win win)
{
    return ON_WIN(win, BLOCKING(unlock_all(win)));
}

static int flush(int rank, MPI_Win win, enum completion completion)
{
    struct window *window;
    TRY(resolve_and_land(win, &window));
    return epoch_flush(window, rank, completion);
}

/* Apart, so that a flush that takes the shortcut saves no registers. */
static OUT_OF_LINE int flush_and_raise(int rank, MPI_Win win, enum completion completion, const char *call, void *site)
{
    if (watching())
        watch_enter_call(call, site);
    int code = may_block(call) ? flush(rank, win, completion) : error_blocking_in_step();
    if (watching())
        code = watch_leave_call(code);
    return finish_on_window(win, call, code);
}

int PMPI_Win_flush(int rank, MPI_Win win)
{
    if (!watching() && likely(shortcut_flush(win, rank, COMPLETE_AT_TARGET)))
        return MPI_SUCCESS;
    return flush_and_raise(rank, win, COMPLETE_AT_TARGET, CALL_NAME, __builtin_return_address(0));
}

int PMPI_Win_flush_local(int rank, MPI_Win win)
{
    if (!watching() && likely(shortcut_flush(win, rank, COMPLETE_LOCALLY)))
        return MPI_SUCCESS;
    return flush_and_raise(rank, win, COMPLETE_LOCALLY, CALL_NAME, __builtin_return_address(0));
}

static int flush_all(MPI_Win win, enum completion completion)
{
    struct window *window;
    TRY(resolve_and_land(win, &window));
    return epoch_flush_all(window, completion);
}

int PMPI_Win_flush_all(MPI_Win win)
{
    return ON_WIN(win, BLOCKING(flush_all(win, COMPLETE_AT_TARGET)));
}

int PMPI_Win_flush_local_all(MPI_Win win)
{
    return ON_WIN(win, BLOCKING(flush_all(win, COMPLETE_LOCALLY)));
}

static int synchronize(MPI_Win win)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    epoch_sync(window);
    return MPI_SUCCESS;
}

int PMPI_Win_sync(MPI_Win win)
{
    return ON_WIN(win, synchronize(win));
}
