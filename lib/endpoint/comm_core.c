#include "endpoint/comm_core.h"

#include "base/text.h"
#include "endpoint/failures.h"

#include <stdio.h>
#include <string.h>

_Atomic long unwatched_sends_to_other_jobs;

static void count_contacts(const struct roster *roster, int change)
{
    for (int rank = 0; roster->spans_jobs && rank < roster->size; rank++)
        contact_count_use(address_process(roster->addresses[rank]), change);
}

void comm_core_init(struct comm_core *core, struct endpoint *endpoint, uint64_t context, struct roster *local,
                    struct roster *remote)
{
    *core = (struct comm_core){
        .endpoint = endpoint,
        .context = context,
        .rank = roster_rank_of(local, endpoint->address),
        .size = local->size,
        .remote_size = remote ? remote->size : local->size,
        .is_inter = remote != NULL,
        .references = 1,
        .local = roster_retain(local),
        .remote = roster_retain(remote ? remote : local),
    };
    for (int place = 0; place < PEER_CACHE_SIZE; place++)
        core->peer_cache[place].rank = MPI_UNDEFINED;
    errhandler_slot_init(&core->errhandler, MPI_ERRORS_ARE_FATAL);
    atomic_fetch_add(&endpoint->comm_count, 1);
    count_contacts(core->local, 1);
    count_contacts(core->remote, 1);
    if (core->local->spans_jobs || core->remote->spans_jobs)
        core->unwatched_sends = &unwatched_sends_to_other_jobs;
}

/* With the lock. Finds its place among those that `weft` shows, or with NULL a free one. */
static struct served *place_of(const struct endpoint *endpoint, const struct comm_core *core)
{
    for (struct served *served = endpoint->slot->served; served < endpoint->slot->served + SERVED_SHOWN; served++)
        if (served->core == (uintptr_t)core)
            return served;
    return NULL;
}

static void show_name(const struct comm_core *core, struct served *served)
{
    if (served) {
        served->core = (uintptr_t)core;
        snprintf(served->name, sizeof served->name, "%.*s", (int)sizeof served->name - 1, core->name);
    }
}

void comm_core_take_route(struct comm_core *core, int route)
{
    atomic_fetch_sub(&core->endpoint->comm_count, 1);
    core->route = route;
    core->endpoint = endpoint_at(route);
    atomic_fetch_add(&core->endpoint->comm_count, 1);
    endpoint_lock(core->endpoint);
    atomic_fetch_add(&core->endpoint->slot->routed, 1);
    show_name(core, place_of(core->endpoint, NULL));
    endpoint_unlock(core->endpoint);
}

void comm_core_hold(struct comm_core *core)
{
    endpoint_lock(core->endpoint);
    comm_core_retain(core);
    endpoint_unlock(core->endpoint);
}

void comm_core_let_go(struct comm_core *core)
{
    struct endpoint *endpoint = core->endpoint; /* which outlives the core */
    endpoint_lock(endpoint);
    comm_core_release(core);
    endpoint_unlock(endpoint);
}

void comm_core_set_name(struct comm_core *core, const char *name)
{
    endpoint_lock(core->endpoint);
    text_set_name(core->name, name);
    show_name(core, place_of(core->endpoint, core));
    endpoint_unlock(core->endpoint);
}

int comm_core_get_name(struct comm_core *core, char name[MPI_MAX_OBJECT_NAME])
{
    endpoint_lock(core->endpoint);
    size_t length = strlen(core->name);
    memcpy(name, core->name, length + 1);
    endpoint_unlock(core->endpoint);
    return (int)length;
}

void comm_core_destroy(struct comm_core *core)
{
    if (core->route) {
        struct served *served = place_of(core->endpoint, core);
        if (served)
            served->core = 0;
        atomic_fetch_sub(&core->endpoint->slot->routed, 1);
    }
    extensions_destroy(core->extensions);
    errhandler_slot_clear(&core->errhandler);
    count_contacts(core->local, -1);
    count_contacts(core->remote, -1);
    roster_release(core->local);
    roster_release(core->remote);
    atomic_fetch_sub(&core->endpoint->comm_count, 1);
    core->destroy(core);
}

struct peer *comm_core_find_peer(struct comm_core *core, int rank)
{
    unsigned place = (unsigned)rank % PEER_CACHE_SIZE;
    core->peer_cache[place].rank = rank;
    if (context_is_revoked(core->endpoint, core->context))
        core->peer_cache[place].peer = peer_nowhere(core->endpoint);
    else
        core->peer_cache[place].peer = peer_at(core->endpoint, comm_core_address(core, core->remote, rank));
    return core->peer_cache[place].peer;
}

void comm_core_replace_groups(struct comm_core *core, struct roster *local, struct roster *remote)
{
    struct roster *earlier[] = {core->local, core->remote};
    core->local = roster_retain(local);
    core->remote = roster_retain(remote);
    core->rank = roster_rank_of(local, comm_core_home(core)->address);
    core->size = local->size;
    core->remote_size = remote->size;
    count_contacts(local, 1);
    count_contacts(remote, 1);
    for (size_t i = 0; i < LENGTH_OF(earlier); i++) {
        count_contacts(earlier[i], -1);
        roster_release(earlier[i]);
    }
}

bool comm_core_has_dead(struct comm_core *core)
{
    for (; core->deaths_seen < endpoint_deaths(core->endpoint); core->deaths_seen++) {
        int process = process_of_death(core->deaths_seen), first;
        if (core->dead_count == 0)
            core->first_death = core->deaths_seen;
        core->dead_count += roster_ranks_in_process(core->local, process, &first);
        if (core->is_inter)
            core->dead_count += roster_ranks_in_process(core->remote, process, &first);
    }
    return core->dead_count > 0;
}

bool comm_core_has_settled_death(struct comm_core *core)
{
    return comm_core_has_dead(core) && core->first_death < core->endpoint->failures->settled;
}

bool comm_core_is_broken(struct comm_core *core)
{
    if (likely(atomic_load(&deaths_settled) == 0))
        return false;
    endpoint_lock(core->endpoint);
    bool is_broken = comm_core_has_settled_death(core);
    endpoint_unlock(core->endpoint);
    return is_broken;
}
