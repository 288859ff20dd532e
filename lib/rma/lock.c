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

#include "base/memory.h"
#include "rma/failure.h"
#include "rma/rma_peer.h"

#define GATE_CLOSED (UINT32_C(1) << 31)

struct remote_waiter {
    struct list link;
    struct peer *origin;
    token_t token;
    struct lock_place place;
};

struct lock_place lock_take_place(struct control *lock, enum lock_kind kind)
{
    struct lock_place place = {.lock = lock, .kind = kind};
    if (kind == LOCK_EXCLUSIVE)
        place.ticket = atomic_fetch_add(&lock->requests, 1);
    else if (kind == LOCK_SHARED)
        place.ticket = atomic_load(&lock->requests);
    return place;
}

static bool is_due(struct control *lock, uint64_t ticket)
{
    return atomic_load(&lock->releases) >= ticket;
}

bool lock_try_to_enter(struct lock_place *place)
{
    struct control *lock = place->lock;
    if (!is_due(lock, place->ticket))
        return false;
    if (place->kind == LOCK_EXCLUSIVE)
        return atomic_compare_exchange_strong(&lock->gate, &(uint32_t){0}, GATE_CLOSED);
    if (!place->is_counted)
        atomic_fetch_add(&lock->gate, 1);
    place->is_counted = true;
    return !(atomic_load(&lock->gate) & GATE_CLOSED);
}

bool lock_announce_wait(struct window *window, int rank, struct lock_place *place)
{
    if (atomic_exchange(&window->awaits_lock, true))
        return false;
    atomic_store(&window->control->awaited_ticket, place->ticket);
    atomic_store(&window->control->awaited_lock, rank + 1);
    atomic_fetch_add(&place->lock->waiting_on_node, 1);
    place->is_announced = true;
    return true;
}

void lock_end_wait(struct window *window, struct lock_place *place)
{
    if (!place->is_announced)
        return;
    place->is_announced = false;
    atomic_fetch_sub(&place->lock->waiting_on_node, 1);
    atomic_store(&window->control->awaited_lock, 0);
    atomic_store(&window->awaits_lock, false);
}

void lock_overtake(struct window *window, struct lock_place *place)
{
    place->ticket = 0;
    if (place->is_announced)
        atomic_store(&window->control->awaited_ticket, 0);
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
        const struct mate *mate = mapped_mate_of(address_process(waiter));
        if (mate)
            doorbell_ring(&mate_slot(mate, address_index(waiter))->doorbell);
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

void lock_leave_place(struct window *window, int rank, const struct lock_place *place)
{
    if (place->is_counted)
        lock_release_on_node(window, rank, LOCK_SHARED);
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
        if (lock_try_to_enter(&remote_waiter->place)) {
            list_remove(link);
            atomic_fetch_sub(&lock->waiting_off_node, 1);
            grant(lock, remote_waiter);
            free(remote_waiter);
        }
    }
}

void lock_queue_remote_waiter(struct window *window, struct peer *origin, token_t token, enum lock_kind kind)
{
    struct control *lock = window->control;
    struct remote_waiter *remote_waiter = allocate(sizeof *remote_waiter);
    *remote_waiter = (struct remote_waiter){.origin = origin, .token = token, .place = lock_take_place(lock, kind)};
    list_append(&window->remote_waiters, &remote_waiter->link);
    atomic_fetch_add(&lock->waiting_off_node, 1);
    lock_serve_remote_waiters(window);
    if (comm_core_has_settled_death(&window->core))
        lock_refuse_remote_waiters(window);
}

void lock_refuse_remote_waiters(struct window *window)
{
    for (struct list *link; (link = list_pop(&window->remote_waiters));) {
        struct remote_waiter *remote_waiter = CONTAINER_OF(link, struct remote_waiter, link);
        atomic_fetch_sub(&window->control->waiting_off_node, 1);
        origin_turn_away(remote_waiter->origin, window->core.context);
        free(remote_waiter);
    }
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

void lock_visit_waiters(struct window *window, waiter_visitor *visit, const void *state)
{
    const struct placement *placement = window->placement;
    for (int i = 0; i < placement->node_size; i++)
        if (atomic_load(&placement->controls[i].awaited_lock) == window->core.rank + 1)
            visit(window, comm_core_peer(&window->core, placement->node_ranks[i]), state);
    LIST_FOR_EACH (link, &window->remote_waiters)
        visit(window, CONTAINER_OF(link, struct remote_waiter, link)->origin, state);
}
