/* A lock for readers and writers. Exclusive requests take tickets, and are served in that order. Shared holders count
 * themselves in `gate`, which an exclusive request closes once its ticket is due and none of them is left.
 *
 * A shared request lets the exclusive ones that came before it pass, so that they do not starve, but only for a while:
 * whoever they wait for may be waiting for it. When its patience ends it overtakes them, and waits only for a holder.
 *
 * MPI_Win_lock_all locks ranks on other nodes as it comes to use them, in no fixed order, so such a request overtakes
 * at once. It is told if it did, and queues at that lock before its next MPI_Win_lock_all.
 *
 * Every atomic here is sequentially consistent: a waiter announces itself and then reads the lock, a releaser changes
 * the lock and then looks for waiters, and one of them must see the other. That also hands over the window's data. */
#include "rma/lock.h"

#include "base/clock.h"
#include "base/memory.h"
#include "progress/wait.h"
#include "rma/switchboard.h"

#define GATE_CLOSED (UINT32_C(1) << 31)

/* A request's place at a lock. */
struct place {
    enum lock_kind kind;
    uint64_t ticket; /* how many exclusive locks must have been released before it */
    bool is_counted; /* in the gate */
};

struct remote_waiter {
    struct list link;
    struct peer *origin;
    uint64_t token;
    struct place place;
};

static struct place take_place(struct control *lock, enum lock_kind kind)
{
    uint64_t ticket = kind == LOCK_EXCLUSIVE ? atomic_fetch_add(&lock->requests, 1)
                      : kind == LOCK_SHARED  ? atomic_load(&lock->requests)
                                             : 0;
    return (struct place){kind, ticket, false};
}

static bool is_due(struct control *lock, uint64_t ticket)
{
    return atomic_load(&lock->releases) >= ticket;
}

static bool try_to_enter(struct control *lock, struct place *place)
{
    if (!is_due(lock, place->ticket))
        return false;
    if (place->kind == LOCK_EXCLUSIVE)
        return atomic_compare_exchange_strong(&lock->gate, &(uint32_t){0}, GATE_CLOSED);
    if (!place->is_counted)
        atomic_fetch_add(&lock->gate, 1);
    place->is_counted = true;
    return !(atomic_load(&lock->gate) & GATE_CLOSED);
}

/* A rank has room to announce one wait. If several of its threads wait at once, the others nap. */
static void wait_to_enter(struct window *window, int rank, struct place place, uint64_t patience)
{
    struct control *lock = window->sites[rank].control;
    struct awaited awaited = {.comm = &window->core, .peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(window->core.endpoint, &awaited);
    bool announces = !atomic_exchange(&window->awaits_lock, true);
    uint64_t deadline = clock_nanoseconds() + patience;
    if (announces) {
        atomic_store(&window->control->awaited_ticket, place.ticket);
        atomic_store(&window->control->awaited_lock, rank + 1);
        atomic_fetch_add(&lock->waiting_on_node, 1);
    }
    while (!try_to_enter(lock, &place)) {
        bool is_patient = place.kind == LOCK_SHARED && place.ticket > 0;
        if (is_patient && clock_nanoseconds() > deadline) {
            place.ticket = 0;
            if (announces)
                atomic_store(&window->control->awaited_ticket, 0);
            continue;
        }
        wait.naps = !announces || is_patient;
        wait_turn(&wait);
    }
    wait_end(&wait);
    if (announces) {
        atomic_fetch_sub(&lock->waiting_on_node, 1);
        atomic_store(&window->control->awaited_lock, 0);
        atomic_store(&window->awaits_lock, false);
    }
}

void lock_acquire_on_node(struct window *window, int rank, enum lock_kind kind, uint64_t patience)
{
    struct control *lock = window->sites[rank].control;
    struct place place = take_place(lock, kind);
    if (!try_to_enter(lock, &place))
        wait_to_enter(window, rank, place, patience);
    window_show_order(window);
}

/* Wakes only those whose turn it is. */
static void wake_waiters(const struct window *window, int rank)
{
    const struct placement *placement = window->placement;
    for (int i = 0; i < placement->node_size; i++) {
        if (atomic_load(&placement->controls[i].awaited_lock) != rank + 1 ||
            !is_due(window->sites[rank].control, atomic_load(&placement->controls[i].awaited_ticket)))
            continue;
        address_t waiter = comm_core_address(&window->core, window->core.local, placement->node_ranks[i]);
        doorbell_ring(&mate_slot(mate_of(address_process(waiter)), address_index(waiter))->doorbell);
    }
}

void lock_release_on_node(struct window *window, int rank, enum lock_kind kind)
{
    struct control *lock = window->sites[rank].control;
    window_show_order(window);
    atomic_fetch_sub(&lock->gate, kind == LOCK_EXCLUSIVE ? GATE_CLOSED : 1);
    if (kind == LOCK_EXCLUSIVE)
        atomic_fetch_add(&lock->releases, 1);

    if (atomic_load(&lock->waiting_on_node))
        wake_waiters(window, rank);
    if (!atomic_load(&lock->waiting_off_node))
        return;
    if (rank == window->core.rank)
        lock_serve_remote_waiters(window);
    else
        notice_send(window, comm_core_peer(&window->core, rank), (struct notice){.kind = NOTICE_LOCK_CHANGED});
}

static void grant(struct control *lock, const struct remote_waiter *remote_waiter)
{
    bool overtook = remote_waiter->place.kind == LOCK_OVERTAKING && !is_due(lock, atomic_load(&lock->requests));
    answer_send(remote_waiter->origin, remote_waiter->token, overtook ? VERDICT_OVERTOOK : VERDICT_DONE);
    peer_flush(remote_waiter->origin);
}

void lock_serve_remote_waiters(struct window *window)
{
    struct control *lock = window->control;
    LIST_FOR_EACH (link, &window->remote_waiters) {
        struct remote_waiter *remote_waiter = CONTAINER_OF(link, struct remote_waiter, link);
        if (try_to_enter(lock, &remote_waiter->place)) {
            list_remove(link);
            atomic_fetch_sub(&lock->waiting_off_node, 1);
            grant(lock, remote_waiter);
            free(remote_waiter);
        }
    }
}

void lock_queue_remote_waiter(struct window *window, struct peer *origin, uint64_t token, enum lock_kind kind)
{
    struct control *lock = window->control;
    struct remote_waiter *remote_waiter = allocate(sizeof *remote_waiter);
    *remote_waiter = (struct remote_waiter){.origin = origin, .token = token, .place = take_place(lock, kind)};
    list_append(&window->remote_waiters, &remote_waiter->link);
    atomic_fetch_add(&lock->waiting_off_node, 1);
    lock_serve_remote_waiters(window);
}

void lock_let_overtake(struct window *window, const struct peer *origin)
{
    LIST_FOR_EACH (link, &window->remote_waiters) {
        struct remote_waiter *remote_waiter = CONTAINER_OF(link, struct remote_waiter, link);
        if (remote_waiter->origin == origin && remote_waiter->place.kind == LOCK_SHARED)
            remote_waiter->place.ticket = 0;
    }
    lock_serve_remote_waiters(window);
}
