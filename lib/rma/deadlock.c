#include "rma/deadlock.h"

#include "rma/lock.h"
#include "rma/rma_peer.h"

static void say_held(struct window *window, int rank, enum lock_kind kind, struct search search)
{
    struct notice notice = {.kind = NOTICE_HELD, .lock_kind = (uint16_t)kind, .search = search};
    notice_send(window, comm_core_peer(&window->core, rank), notice);
}

static bool is_held(const struct target *target)
{
    return target->hold == HOLD_TAKEN && !atomic_load(&target->awaits_lock);
}

/* Of each lock that stays ours for as long as we wait for `awaited`. */
static void say_all_held(const struct target *awaited, struct search search)
{
    struct window *window = awaited->window;
    bool locks_all = window_epoch(window) == EPOCH_LOCK_ALL;
    for (int place = 0; locks_all && place < window->placement->node_size; place++)
        say_held(window, window->placement->node_ranks[place], LOCK_SHARED, search);
    size_t cursor = 0;
    for (struct target *target; (target = table_next(&window->targets, &cursor));)
        if (is_held(target) && (locks_all || target->locker == awaited->locker))
            say_held(window, target->rank, target->lock_kind, search);
}

void deadlock_search(struct target *awaited)
{
    struct window *window = awaited->window;
    endpoint_lock(window->core.endpoint);
    awaited->search = ++window->searches_started;
    say_all_held(awaited, (struct search){(uint64_t)window->core.rank, awaited->search});
    endpoint_unlock(window->core.endpoint);
}

static void say_you_wait(struct window *window, struct peer *waiter, const void *held)
{
    struct notice notice = *(const struct notice *)held;
    notice.kind = NOTICE_YOU_WAIT;
    notice_send(window, waiter, notice);
}

void deadlock_tell_waiters(struct window *window, const struct notice *held)
{
    lock_visit_waiters(window, say_you_wait, held);
}

static bool is_blocked_by(const struct target *target, enum lock_kind held)
{
    bool is_late_lock = window_epoch(target->window) == EPOCH_LOCK_ALL && atomic_load(&target->awaits_lock);
    if (target->hold != HOLD_ACQUIRING && !is_late_lock)
        return false;
    return held == LOCK_EXCLUSIVE || target->lock_kind == LOCK_EXCLUSIVE;
}

static bool has_passed_on(struct window *window, struct search search)
{
    struct table_key key = table_key_of(search.first_rank);
    if ((uintptr_t)table_get(&window->searches_passed_on, key) >= search.number)
        return true;
    table_set(&window->searches_passed_on, key, (void *)(uintptr_t)search.number);
    return false;
}

void deadlock_pass_on(struct window *window, const struct notice *you_wait)
{
    const struct target *awaited = target_find(window, you_wait->sender);
    struct search search = you_wait->search;
    if (!awaited || !is_blocked_by(awaited, you_wait->lock_kind))
        return;
    if (search.first_rank != (uint64_t)window->core.rank) {
        if (!has_passed_on(window, search))
            say_all_held(awaited, search);
    } else if (search.number == awaited->search) {
        die("MPI_Win_lock: deadlock: rank %d waits for the lock of rank %d, whose holder cannot go on before rank %d "
            "releases another lock of that window. Take several locks in one order, and not while ranks on other nodes "
            "are in MPI_Win_lock_all, which locks each rank as it first uses it.",
            window->core.rank, awaited->rank, window->core.rank);
    }
}
