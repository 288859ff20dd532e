/* Ranks agree with one reduction that takes the maximum of each field of a ballot. The context is not negotiated:
 * rank 0 mints it, and everybody else votes zero. */
#include "comm/construction.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "comm/hints.h"

struct construction construction_begin(struct comm *parent, MPI_Info info, MPI_Comm *result)
{
    struct construction construction = {.parent = parent, .result = result};
    if (parent)
        construction.endpoint = comm_core_home(&parent->core);
    if (result)
        *result = MPI_COMM_NULL;
    else
        construction.error = fail(MPI_ERR_ARG, "the pointer for the new communicator is NULL");
    if (construction_note(&construction, info_resolve(info, &construction.info)))
        construction.error = hints_check(construction.info);
    return construction;
}

int error_of_other_rank(int error_class, int rank, bool in_remote_group)
{
    return fail(error_class, "rank %d%s gave a wrong argument, which its own error names; no communicator was made",
                rank, in_remote_group ? " of the remote group" : "");
}

struct ballot {
    uint64_t context;
    uint64_t failure; /* zero, or a rank in the high half and the class of its error in the low */
    uint64_t value;
    uint64_t inverted_value; /* its maximum gives the minimum of the values */
    uint64_t route, not_route_count, needs_any_tag;
};

static struct buffer ballot_buffer(const struct ballot *ballot)
{
    return (struct buffer){(void *)ballot, sizeof *ballot / sizeof(uint64_t), datatype_predefined(MPI_UINT64_T)};
}

static int reduce_ballots(struct comm_core *core, const struct ballot *mine, struct ballot *all)
{
    return coll_allreduce(core, BOTH_SIDES, ballot_buffer(mine), ballot_buffer(all), op_predefined(MPI_MAX));
}

static int check_failures(const struct ballot *group, bool is_remote)
{
    if (group->failure)
        return error_of_other_rank((int)(uint32_t)group->failure, (int)(group->failure >> 32), is_remote);
    return MPI_SUCCESS;
}

struct route_vote construction_vote(const struct construction *construction)
{
    return route_vote_of(&construction->parent->core,
                         construction->error || !hints_forbid_any_tag(NULL, construction->info));
}

static struct route_vote vote_in(const struct ballot *ballot)
{
    return (struct route_vote){(uint16_t)ballot->route, (uint16_t)ballot->not_route_count,
                               (uint16_t)ballot->needs_any_tag};
}

int construction_exchange(struct construction *construction, uint64_t value, const char *meaning)
{
    struct comm_core *core = &construction->parent->core;
    struct route_vote vote = construction_vote(construction);
    struct ballot mine = {
        core->rank == 0 ? context_mint() : 0, 0, value, ~value, vote.route, vote.not_count, vote.needs_any_tag};
    if (construction->error != MPI_SUCCESS)
        mine.failure = (uint64_t)core->rank << 32 | (uint64_t)error_class_of(construction->error);

    struct ballot remote;
    TRY(reduce_ballots(core, &mine, &remote));
    struct ballot local = remote;
    if (core->is_inter) /* each group has learnt the other's result, and now hands it back */
        TRY(reduce_ballots(core, &remote, &local));

    TRY(check_failures(&local, false));
    TRY(check_failures(&remote, true));
    if (local.value != ~local.inverted_value || remote.value != ~remote.inverted_value)
        return fail(MPI_ERR_ARG, "all ranks of a group must give the same %s, but they differ", meaning);
    construction->context = local.context > remote.context ? local.context : remote.context;
    construction->route = route_votes_merge(vote_in(&local), vote_in(&remote));
    construction->remote_value = remote.value;
    return MPI_SUCCESS;
}

struct comm *construction_finish(struct construction *construction, struct roster *local, struct roster *remote)
{
    struct comm *comm = comm_new(construction->endpoint, construction->context, local, remote, construction->parent);
    route_take(&comm->core, route_elected(construction->route));
    comm->may_branch = comm->core.route > 0 && !remote;
    comm_branch_out(comm, construction->route);
    hints_apply(comm, construction->info);
    *construction->result = comm_handle(comm);
    return comm;
}

struct comm *construction_finish_with_first(struct construction *construction, int size, const int ranks[])
{
    const struct comm_core *parent = &construction->parent->core;
    if (parent->rank >= size)
        return NULL;
    if (size == parent->size && !ranks)
        return construction_finish(construction, parent->local, NULL);
    address_t *addresses = allocate((size_t)size * sizeof *addresses);
    for (int rank = 0; rank < size; rank++)
        addresses[rank] = parent->local->addresses[ranks ? ranks[rank] : rank];
    struct roster *roster = roster_of(addresses, size);
    free(addresses);
    struct comm *comm = construction_finish(construction, roster, NULL);
    roster_release(roster);
    return comm;
}

int check_construction_tag(int tag)
{
    if (tag < 0)
        return fail(MPI_ERR_TAG, "tag %d is negative%s", tag, tag == MPI_ANY_TAG ? ", and MPI_ANY_TAG is no tag" : "");
    return MPI_SUCCESS;
}
