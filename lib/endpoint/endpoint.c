#include "endpoint/endpoint.h"

#include "fifo/mailbox.h"

static _Atomic(struct endpoint *) endpoints[MAX_FIFOS];

_Atomic bool routes_are_in_use;

struct endpoint *endpoint_at(int index)
{
    return atomic_load_explicit(&endpoints[index], memory_order_acquire); /* from the store below */
}

void endpoint_set_at(int index, struct endpoint *endpoint)
{
    atomic_store(&endpoints[index], endpoint);
}

/* Adopting ends the bias, so a thread that comes back always passes here. */
void endpoint_lock_by_mutex(struct endpoint *endpoint)
{
    owner_lock_enter_by_mutex(&endpoint->lock);
    /* Relaxed: it is written under the lock, and only a hint to those who read it without. */
    const struct thread *last = atomic_load_explicit(&endpoint->last_thread, memory_order_relaxed);
    endpoint->changed_hands = last && last != current_thread;
    atomic_store_explicit(&endpoint->last_thread, current_thread, memory_order_relaxed);
    if (endpoint->changed_hands)
        counter_add(&endpoint->slot->collisions, 1);
    if (endpoint->index < MOST_ROUTES)
        current_thread->routes_used |= UINT64_C(1) << endpoint->index;
    if (!atomic_load_explicit(&endpoint->adopted, memory_order_relaxed)) /* written only under the lock */
        return;
    atomic_store(&endpoint->adopted, false);
    doorbell_disarm(&endpoint->slot->doorbell, LISTENER_HELPER);
    mailbox_nudge_helper();
}

void endpoint_defer(struct endpoint *endpoint, struct task *task)
{
    list_append(&endpoint->tasks, &task->link);
    endpoint->has_chores = true;
    endpoint_wake(endpoint);
    endpoint_call_helper(endpoint);
}
