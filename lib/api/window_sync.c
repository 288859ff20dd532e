/* Synchronization of one-sided communication. */
#include "api/window.h"
#include "comm/group.h"
#include "rma/shortcut.h"

int PMPI_Win_fence(int assert, MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_fence(window, assert))));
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

int PMPI_Win_complete(MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_complete(window))));
}

int PMPI_Win_wait(MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_wait(window))));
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

int PMPI_Win_lock(int lock_type, int rank, int assert, MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_lock(window, lock_type, rank, assert))));
}

int PMPI_Win_unlock(int rank, MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_unlock(window, rank))));
}

int PMPI_Win_lock_all(int assert, MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_lock_all(window, assert))));
}

int PMPI_Win_unlock_all(MPI_Win win)
{
    struct window *window;
    return ON_WIN(win, BLOCKING(THEN(window_resolve(win, &window), epoch_unlock_all(window))));
}

static int flush(int rank, MPI_Win win, enum completion completion)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return epoch_flush(window, rank, completion);
}

/* Apart, so that a flush that takes the shortcut saves no registers. */
static OUT_OF_LINE int flush_and_raise(int rank, MPI_Win win, enum completion completion, const char *call, void *site)
{
    return finish_on_window(
        win, call, WATCHED_AT(call, site, may_block(call) ? flush(rank, win, completion) : error_blocking_in_step()));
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
    TRY(window_resolve(win, &window));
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
