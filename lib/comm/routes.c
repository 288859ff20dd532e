#include "comm/routes.h"

#include "base/memory.h"
#include "base/seed.h"
#include "comm/agreement.h"
#include "comm/hints.h"
#include "fifo/pool.h"
#include "progress/dealer.h"
#include "protocol/endpoints.h"

#include <limits.h>

static _Atomic bool is_enabled;

void routes_enable(void)
{
    if (!world_is_endpoints) /* or else the FIFOs are other ranks' */
        atomic_store(&is_enabled, true);
}

static int count_routes(const struct comm_core *parent)
{
    bool has_threads = parent->local->has_threads || parent->remote->has_threads; /* which have FIFOs already */
    if (!atomic_load(&is_enabled) || settings.routes != SWITCH_ON || job_is_seeded() || has_threads)
        return 1;
    return (int)min_size((size_t)pool.size, MOST_ROUTES);
}

/* How much a FIFO serves already. */
static long burden_of(int route)
{
    enum { WEIGHT_OF_A_RANK = 4 };
    long routed = atomic_load(&pool_slot(route)->routed);
    const struct endpoint *endpoint = endpoint_at(route);
    if (!endpoint)
        return routed;
    long of_a_thread_rank = atomic_load(&endpoint->comm_count) - routed;
    return routed + WEIGHT_OF_A_RANK * of_a_thread_rank;
}

/* The one that serves least. Threads that make communicators at once start their search in different places. */
static int propose(int count)
{
    static _Atomic unsigned searches;
    int start = (int)(atomic_fetch_add(&searches, 1) % (unsigned)(count - 1));
    int best = 0;
    long least = LONG_MAX;
    for (int step = 0; step < count - 1; step++) {
        int route = 1 + (start + step) % (count - 1);
        long burden = burden_of(route);
        if (burden < least) {
            least = burden;
            best = route;
        }
    }
    return best;
}

struct route_vote route_vote_of(const struct comm_core *parent, bool needs_any_tag)
{
    int count = count_routes(parent);
    struct route_vote vote = {.not_count = (uint16_t)~count, .needs_any_tag = needs_any_tag};
    if (parent->rank == 0 && count > 1)
        vote.route = (uint16_t)propose(count);
    return vote;
}

struct route_vote route_votes_merge(struct route_vote first, struct route_vote second)
{
    return (struct route_vote){(uint16_t)max_size(first.route, second.route),
                               (uint16_t)max_size(first.not_count, second.not_count),
                               first.needs_any_tag | second.needs_any_tag};
}

int route_elected(struct route_vote result)
{
    int count = (uint16_t)~result.not_count;
    return result.route > 0 && count > 1 ? 1 + (result.route - 1) % (count - 1) : 0;
}

void route_take(struct comm_core *core, int route)
{
    if (route == 0)
        return;
    for (int index = 1; index <= route; index++) {
        if (endpoint_at(index) && atomic_load(&pool_slot(index)->is_route))
            continue;
        if (endpoint_make(index) != MPI_SUCCESS) /* the others are already sending there */
            die("there is no memory for the inbox of FIFO %d; WEFT_ROUTES=off needs none", index);
        atomic_store(&pool_slot(index)->is_route, true);
    }
    atomic_store(&routes_are_in_use, true);
    comm_core_take_route(core, route);
    fifos_deal_as_far_as(route);
}

/* No multiple of 2 or 5, since programs like tags that are multiples of 2 or 10. */
static int branch_count_for(int routes)
{
    int count = routes;
    if (count % 2 == 0 && count > 2)
        count--;
    if (count % 5 == 0 && count > 5)
        count -= 2;
    return count;
}

void comm_branch_out(struct comm *comm, struct route_vote result)
{
    int count = branch_count_for((uint16_t)~result.not_count - 1);
    if (result.needs_any_tag || result.not_count == 0 || count < 2)
        return;
    struct comm_core *core = &comm->core;
    comm->branches = allocate_lines((size_t)count * sizeof(struct comm *));
    for (int place = 0; place < count; place++) {
        struct comm *branch =
            comm_new(comm_core_home(core), core->context, core->local, core->is_inter ? core->remote : NULL, comm);
        branch->core.handle = core->handle;
        branch->trunk = comm;
        comm->branches[place] = branch;
        route_take(&branch->core, place + 1);
        comm_core_set_name(&branch->core, core->name);
    }
    comm->branch_count = count;
}

/* A message under way would arrive on the wrong route. */
static bool has_carried_messages(struct comm_core *core)
{
    endpoint_lock(core->endpoint);
    bool has_carried = core->references > 1;
    for (int place = 0; place < PEER_CACHE_SIZE; place++)
        has_carried |= core->peer_cache[place].rank != MPI_UNDEFINED;
    endpoint_unlock(core->endpoint);
    return has_carried;
}

int comm_branch_out_late(struct comm *comm)
{
    if (!comm->may_branch || comm->branch_count > 0)
        return MPI_SUCCESS;
    struct route_vote own =
        route_vote_of(&comm->core, !hints_forbid_any_tag(comm, NULL) || has_carried_messages(&comm->core));
    int64_t votes[] = {own.not_count, own.needs_any_tag};
    TRY(agree_on_maxima(&comm->core, MPI_SUCCESS, votes, LENGTH_OF(votes)));
    comm_branch_out(comm, (struct route_vote){0, (uint16_t)votes[0], (uint16_t)votes[1]});
    return MPI_SUCCESS;
}
