#include "progress/siblings.h"

#include "endpoint/network.h"
#include "progress/turn.h"

/* The next one after *index, or NULL. */
static struct endpoint *next_sibling(const struct endpoint *here, int *index)
{
    struct thread *self = thread_self();
    while (++*index < MOST_ROUTES && self->routes_used >> *index) {
        struct endpoint *endpoint = self->routes_used >> *index & 1 ? endpoint_at(*index) : NULL;
        const struct thread *last =
            endpoint ? atomic_load_explicit(&endpoint->last_thread, memory_order_relaxed) : NULL;
        if (last != self)
            self->routes_used &= ~(UINT64_C(1) << *index);
        else if (endpoint != here)
            return endpoint;
    }
    return NULL;
}

bool siblings_turn(const struct endpoint *here)
{
    bool happened = false;
    int index = -1;
    for (struct endpoint *sibling; (sibling = next_sibling(here, &index));) {
        endpoint_lock(sibling);
        happened |= progress_quick_turn(sibling);
        endpoint_unlock(sibling);
    }
    return happened;
}

bool siblings_are_busy(const struct endpoint *here)
{
    bool is_busy = false;
    int index = -1;
    for (struct endpoint *sibling; !is_busy && (sibling = next_sibling(here, &index));) {
        endpoint_lock(sibling);
        is_busy = sibling->slot->posted_receives > 0 || sibling->claims_in_use ||
                  !list_is_empty(&sibling->backlogged) || (sibling->network && !network_is_drained(sibling->network));
        endpoint_unlock(sibling);
    }
    return is_busy;
}
