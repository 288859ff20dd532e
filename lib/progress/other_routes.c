#include "progress/other_routes.h"

#include "endpoint/network.h"
#include "progress/turn.h"
#include "progress/user_code.h"

static bool was_last_used_by(const struct endpoint *endpoint, const struct thread *thread)
{
    return endpoint && atomic_load_explicit(&endpoint->last_thread, memory_order_relaxed) == thread; /* a hint */
}

/* A bit for each other route that this thread was the last to use. */
static uint64_t own_routes(const struct endpoint *here)
{
    struct thread *self = thread_self();
    uint64_t others = 0;
    for (uint64_t rest = self->routes_used; rest; rest &= rest - 1) {
        int index = __builtin_ctzll(rest);
        uint64_t bit = UINT64_C(1) << index;
        if (!was_last_used_by(endpoint_at(index), self))
            self->routes_used &= ~bit;
        else if (endpoint_at(index) != here)
            others |= bit;
    }
    return others;
}

bool other_routes_turn(const struct endpoint *here)
{
    bool happened = false;
    for (uint64_t rest = own_routes(here); rest; rest &= rest - 1) {
        struct endpoint *route = endpoint_at(__builtin_ctzll(rest));
        endpoint_lock(route);
        happened |= progress_quick_turn(route);
        endpoint_unlock(route);
    }
    return happened;
}

/* Taking the lock of a route that another thread is driving would only slow that thread. Relaxed: both are samples. */
static bool is_attended(struct endpoint *route)
{
    uint64_t turns = atomic_load_explicit(&route->turns, memory_order_relaxed);
    uint64_t seen = atomic_exchange_explicit(&route->turns_seen_from_other_routes, turns, memory_order_relaxed);
    return turns != seen && !atomic_load(&route->adopted) && !was_last_used_by(route, thread_self());
}

bool other_routes_run_user_code(const struct endpoint *here)
{
    if (!user_code_is_pending_on_routes())
        return false;
    bool happened = false;
    for (int index = 0; index < MOST_ROUTES; index++) {
        struct endpoint *route = endpoint_at(index);
        if (route && route != here && atomic_load(&route->user_operations) > 0 && !is_attended(route))
            happened |= user_code_drive_route(route);
    }
    return happened;
}

static bool is_busy(struct endpoint *route)
{
    endpoint_lock(route);
    bool has_messages = route->slot->posted_receives > 0 || route->claims_in_use || !list_is_empty(&route->backlogged);
    bool busy = has_messages || (route->network && !network_is_drained(route->network));
    endpoint_unlock(route);
    return busy;
}

bool other_routes_are_busy(const struct endpoint *here)
{
    if (user_code_is_pending_on_routes())
        return true;
    for (uint64_t rest = own_routes(here); rest; rest &= rest - 1)
        if (is_busy(endpoint_at(__builtin_ctzll(rest))))
            return true;
    return false;
}
