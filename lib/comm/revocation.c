#include "comm/revocation.h"

#include "base/memory.h"
#include "coll/cache.h"
#include "endpoint/failures.h"
#include "endpoint/packet.h"
#include "progress/wait.h"
#include "protocol/delivery.h"
#include "runtime/contacts.h"

struct damage_notice {
    uint64_t context;
    int32_t is_revocation;
    int32_t first_lost;
};

static struct damage *damage_of(struct endpoint *endpoint, uint64_t context)
{
    struct damage *damage = damage_find(endpoint, context);
    if (!damage) {
        damage = allocate_zeroed(1, sizeof *damage);
        damage->context = context;
        table_set(&failures_of(endpoint)->damages, table_key_of(context), damage);
    }
    return damage;
}

/* Telling */

static void tell_group(struct endpoint *endpoint, const struct roster *group, int route, struct damage_notice notice)
{
    for (int rank = 0; rank < group->size; rank++) {
        address_t address = group->addresses[rank] + (address_t)route;
        bool is_known = job_includes(address_process(address)) || contact_identity(address_process(address));
        if (is_known && address != endpoint->address && !endpoint_knows_dead(endpoint, address)) {
            struct peer *peer = peer_at(endpoint, address);
            packet_send(peer, PACKET_DAMAGE, &notice, sizeof notice, NULL, 0);
            peer_flush(peer);
        }
    }
}

static void tell_of_revocation(struct endpoint *endpoint, struct damage *damage)
{
    struct damage_notice notice = {.context = damage->context, .is_revocation = true};
    damage->informant = endpoint->address;
    tell_group(endpoint, damage->local, damage->route, notice);
    if (damage->remote != damage->local)
        tell_group(endpoint, damage->remote, damage->route, notice);
}

static void repeat_if_informant_died(struct endpoint *endpoint, struct damage *damage)
{
    if (damage->local && endpoint_knows_dead(endpoint, damage->informant))
        tell_of_revocation(endpoint, damage);
}

void revocations_repeat(struct endpoint *endpoint)
{
    size_t cursor = 0;
    for (struct damage *damage; (damage = table_next(&endpoint->failures->damages, &cursor));)
        repeat_if_informant_died(endpoint, damage);
}

/* This rank may now leave the communicator, so it must see to it that nobody waits for it there. */
static void act_on_revocation(const struct comm_core *core)
{
    struct damage *damage = damage_find(core->endpoint, core->context);
    if (damage->local)
        return;
    damage->local = roster_retain(core->local);
    damage->remote = roster_retain(core->remote);
    damage->route = core->route;
    repeat_if_informant_died(core->endpoint, damage);
}

/* Hearing */

struct revoked {
    const struct endpoint *endpoint;
    uint64_t context;
};

/* Its next calls then find their peers and plan their schedules anew, and that is where they learn of it. */
static void empty_caches(struct comm *comm, void *state)
{
    const struct revoked *revoked = state;
    if (comm->core.endpoint != revoked->endpoint || comm->core.context != revoked->context)
        return;
    for (int place = 0; place < PEER_CACHE_SIZE; place++)
        comm->core.peer_cache[place].rank = MPI_UNDEFINED;
    struct history *history = (struct history *)comm->core.extensions[EXTENSION_COLLECTIVES];
    for (int place = 0; history && place < CACHED_PER_COMM && history->kept[place]; place++)
        history->kept[place]->call.root = INT_MIN; /* which no valid call has */
}

/* Returns whether it was news. */
static bool note_damage(struct endpoint *endpoint, address_t informant, struct damage_notice notice)
{
    struct damage *damage = damage_of(endpoint, notice.context);
    if (damage->is_revoked || (!notice.is_revocation && damage_covers(damage, notice.first_lost)))
        return false;
    if (notice.is_revocation) {
        damage->is_revoked = true;
        damage->informant = informant;
        comms_visit(empty_caches, &(struct revoked){endpoint, notice.context});
    } else {
        damage->has_lost_collectives = true;
        damage->first_lost = notice.first_lost;
    }
    for (unsigned space = 0; space < SPACE_COUNT; space++)
        arrivals_queue_again(endpoint, notice.context + space);
    endpoint->failures->has_news = true;
    return true;
}

static void notice_arrived(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct damage_notice *notice = body;
    if (notice->context % SPACE_COUNT != 0 || notice->first_lost < 0)
        packet_reject(from, "revokes no communicator");
    note_damage(from->endpoint, from->address, *notice);
}

void revocations_register_handler(void)
{
    packet_register(PACKET_DAMAGE, notice_arrived, sizeof(struct damage_notice));
}

/* What the calls ask */

static void revoke_core(struct comm_core *core)
{
    struct endpoint *endpoint = core->endpoint;
    struct damage_notice notice = {.context = core->context, .is_revocation = true};
    progress(endpoint); /* another rank may have spared us the work */
    endpoint_lock(endpoint);
    bool is_news = note_damage(endpoint, endpoint->address, notice);
    act_on_revocation(core);
    if (is_news)
        tell_of_revocation(endpoint, damage_find(endpoint, core->context));
    failures_attend(endpoint);
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
}

void comm_revoke(struct comm *comm)
{
    revoke_core(&comm->core);
    for (int place = 0; place < comm->branch_count; place++)
        revoke_core(&comm->branches[place]->core);
}

bool comm_is_revoked(struct comm *comm)
{
    struct comm_core *core = &comm->core;
    if (!progress(core->endpoint))
        progress_found_nothing();
    endpoint_lock(core->endpoint);
    bool is_revoked = context_is_revoked(core->endpoint, core->context);
    if (is_revoked)
        act_on_revocation(core);
    endpoint_unlock(core->endpoint);
    return is_revoked;
}

void comm_give_up_collectives(struct comm_core *core, const struct envelope *envelope)
{
    struct damage_notice notice = {.context = core->context};
    if (envelope->context % SPACE_LOCAL_SIDE == SPACE_BLOCKING_COLLECTIVES)
        notice.first_lost = tag_without_fingerprint(envelope);
    else
        notice.first_lost = (int32_t)(history_of(core)->started[SPACE_BLOCKING_COLLECTIVES] % COLLECTIVE_NUMBERS);
    if (!note_damage(core->endpoint, core->endpoint->address, notice))
        return;
    tell_group(core->endpoint, core->local, core->route, notice);
    if (core->is_inter)
        tell_group(core->endpoint, core->remote, core->route, notice);
}

int comm_failure_of(struct comm_core *core, const struct envelope *envelope, int source)
{
    const struct endpoint *endpoint = core->endpoint;
    int error = damage_error(endpoint, envelope);
    if (error == MPIX_ERR_REVOKED)
        act_on_revocation(core);
    if (error || !comm_core_has_dead(core))
        return error;
    if (context_is_of_collectives(envelope->context) && comm_core_has_settled_death(core))
        return MPIX_ERR_PROC_FAILED;
    if (source == MPI_ANY_SOURCE)
        return core->dead_count > core->acknowledged ? MPIX_ERR_PROC_FAILED_PENDING : MPI_SUCCESS;
    const struct roster *senders = envelope->context & SPACE_LOCAL_SIDE ? core->local : core->remote;
    bool is_dead = source >= 0 && endpoint_knows_dead(endpoint, senders->addresses[source]);
    return is_dead ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
}
