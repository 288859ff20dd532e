/* A ticket lock for readers and writers, which serves requests in the order made.
 *
 * `requests` and `releases` each count exclusive locks in their low half and shared ones in their high half. A ticket
 * is the value of `requests` before one's own. An exclusive ticket is due when `releases` equals it, and a shared one
 * when the low halves are equal.
 *
 * Guests are the exception. MPI_Win_lock_all locks ranks on other nodes only as it comes to use them, in no fixed
 * order, and two such origins that each queued behind an exclusive request for what the other holds would wait for
 * ever. So a guest takes no ticket: it counts itself in `gate` and waits only for an exclusive holder, who closes the
 * gate once its ticket is due and no guest is left. A guest that overtakes a request is told so, and queues at that
 * lock before its next MPI_Win_lock_all, so it cannot starve anyone.
 *
 * Every atomic here is sequentially consistent: a waiter announces itself and then reads the lock, a releaser changes
 * the lock and then looks for waiters, and one of them must see the other. That also hands over the window's data. */
#include "rma/lock.h"

#include "base/memory.h"
#include "progress/wait.h"
#include "rma/conduit.h"
#include "rma/service.h"

#define ONE_EXCLUSIVE UINT64_C(1)
#define ONE_SHARED (UINT64_C(1) << 32)
#define GATE_CLOSED (UINT32_C(1) << 31)

struct stranger {
    struct list link;
    struct peer *origin;
    uint64_t token;
    uint64_t ticket;
    enum lock_kind kind;
};

static uint64_t take_ticket(struct control *lock, enum lock_kind kind)
{
    if (kind == LOCK_GUEST)
        return atomic_fetch_add(&lock->gate, 1);
    return atomic_fetch_add(&lock->requests, kind == LOCK_EXCLUSIVE ? ONE_EXCLUSIVE : ONE_SHARED);
}

static bool is_due(struct control *lock, enum lock_kind kind, uint64_t ticket)
{
    uint64_t releases = atomic_load(&lock->releases);
    return kind == LOCK_EXCLUSIVE ? releases == ticket : (uint32_t)releases == (uint32_t)ticket;
}

static bool try_to_enter(struct control *lock, enum lock_kind kind, uint64_t ticket)
{
    if (kind == LOCK_GUEST)
        return !(atomic_load(&lock->gate) & GATE_CLOSED);
    uint32_t empty = 0;
    return is_due(lock, kind, ticket) &&
           (kind == LOCK_SHARED || atomic_compare_exchange_strong(&lock->gate, &empty, GATE_CLOSED));
}

/* Never 0, which in `awaited_lock` means none. */
static int64_t name_of_wait(int rank, enum lock_kind kind)
{
    return 2 * ((int64_t)rank + 1) + (kind == LOCK_EXCLUSIVE);
}

/* A rank has room to announce one wait. If several of its threads wait at once, the others nap. */
static void wait_to_enter(struct window *window, int rank, enum lock_kind kind, uint64_t ticket)
{
    struct control *lock = window->sites[rank].control;
    struct awaited awaited = {.comm = &window->core, .peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(window->core.endpoint, &awaited);
    bool announces = !atomic_exchange(&window->awaits_lock, true);
    wait.naps = !announces;
    if (announces) {
        atomic_store(&window->control->awaited_ticket, ticket);
        atomic_store(&window->control->awaited_lock, name_of_wait(rank, kind));
        atomic_fetch_add(&lock->waiting_mates, 1);
    }
    while (!try_to_enter(lock, kind, ticket))
        wait_turn(&wait);
    wait_end(&wait);
    if (announces) {
        atomic_fetch_sub(&lock->waiting_mates, 1);
        atomic_store(&window->control->awaited_lock, 0);
        atomic_store(&window->awaits_lock, false);
    }
}

void lock_acquire_mate(struct window *window, int rank, enum lock_kind kind)
{
    struct control *lock = window->sites[rank].control;
    uint64_t ticket = take_ticket(lock, kind);
    if (!try_to_enter(lock, kind, ticket))
        wait_to_enter(window, rank, kind, ticket);
    window_show_order(window);
}

/* Wakes only those whose turn it is. */
static void wake_mates(const struct window *window, int rank)
{
    const struct placement *placement = window->placement;
    for (int i = 0; i < placement->mate_count; i++) {
        int64_t awaited = atomic_load(&placement->controls[i].awaited_lock);
        enum lock_kind kind = awaited & 1 ? LOCK_EXCLUSIVE : LOCK_SHARED;
        if (awaited != name_of_wait(rank, kind) ||
            !is_due(window->sites[rank].control, kind, atomic_load(&placement->controls[i].awaited_ticket)))
            continue;
        address_t waiter = window->core.local->addresses[placement->mates[i]];
        doorbell_ring(&mate_slot(mate_of(address_process(waiter)), address_index(waiter))->doorbell);
    }
}

void lock_release_mate(struct window *window, int rank, enum lock_kind kind)
{
    struct control *lock = window->sites[rank].control;
    window_show_order(window);
    if (kind != LOCK_SHARED)
        atomic_fetch_sub(&lock->gate, kind == LOCK_GUEST ? 1 : GATE_CLOSED);
    if (kind != LOCK_GUEST)
        atomic_fetch_add(&lock->releases, kind == LOCK_EXCLUSIVE ? ONE_EXCLUSIVE : ONE_SHARED);
    if (atomic_load(&lock->waiting_mates))
        wake_mates(window, rank);
    if (!atomic_load(&lock->waiting_strangers))
        return;
    if (rank == window->core.rank)
        lock_serve_strangers(window);
    else
        notice_send(window, comm_core_peer(&window->core, rank), (struct notice){.kind = NOTICE_LOCK_CHANGED});
}

static void grant(struct control *lock, const struct stranger *stranger)
{
    bool overtook = stranger->kind == LOCK_GUEST && !is_due(lock, LOCK_SHARED, atomic_load(&lock->requests));
    answer_send(stranger->origin, stranger->token, overtook ? VERDICT_OVERTOOK : VERDICT_DONE);
    peer_flush(stranger->origin);
}

void lock_serve_strangers(struct window *window)
{
    struct control *lock = window->control;
    LIST_FOR_EACH (link, &window->strangers) {
        struct stranger *stranger = CONTAINER_OF(link, struct stranger, link);
        if (try_to_enter(lock, stranger->kind, stranger->ticket)) {
            list_remove(link);
            atomic_fetch_sub(&lock->waiting_strangers, 1);
            grant(lock, stranger);
            free(stranger);
        }
    }
}

void lock_queue_stranger(struct window *window, struct peer *origin, uint64_t token, enum lock_kind kind)
{
    struct control *lock = window->control;
    struct stranger *stranger = allocate(sizeof *stranger);
    *stranger = (struct stranger){.origin = origin, .token = token, .ticket = take_ticket(lock, kind), .kind = kind};
    list_append(&window->strangers, &stranger->link);
    atomic_fetch_add(&lock->waiting_strangers, 1);
    lock_serve_strangers(window);
}
