/* Collectives on an intercommunicator. Where data can be combined or shared within a group, only the groups' first
 * ranks talk across; elsewhere each block goes straight to its rank. */
#include "coll/algorithms.h"

static void swap_between_firsts(struct plan *plan, struct region sent, struct region received)
{
    if (plan->comm->rank != 0)
        return;
    plan_send_across(plan, sent, 0);
    plan_receive_across(plan, received, 0);
    plan_wait(plan);
}

static void barrier(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, 0);
    arrive_up(plan, &chain, chain.count);
    swap_between_firsts(plan, no_data(), no_data());
    spread_down(plan, &chain, chain.count, no_data());
}

static void bcast(struct plan *plan, const struct collective *coll)
{
    struct region data = coll->receive.first;
    if (coll->root == MPI_ROOT) {
        plan_send_across(plan, data, 0);
    } else if (coll->root != MPI_PROC_NULL) {
        if (coll->rank == 0)
            plan_receive_across(plan, data, coll->root);
        plan_wait(plan);
        spread_by_hierarchy(plan, data, 0);
    }
}

static void reduce(struct plan *plan, const struct collective *coll)
{
    if (coll->root == MPI_ROOT) {
        plan_receive_across(plan, coll->receive.first, 0);
    } else if (coll->root != MPI_PROC_NULL) {
        struct region result = reduce_to_first(plan, coll);
        if (coll->rank == 0)
            plan_send_across(plan, result, coll->root);
    }
}

static void allreduce(struct plan *plan, const struct collective *coll)
{
    swap_between_firsts(plan, reduce_to_first(plan, coll), coll->receive.first);
    spread_by_hierarchy(plan, coll->receive.first, 0);
}

static void reduce_scatter(struct plan *plan, const struct collective *coll)
{
    struct region ours = reduce_to_first(plan, coll);
    struct region theirs = coll->rank == 0 ? plan_scratch_like(plan, ours) : ours;
    swap_between_firsts(plan, ours, theirs);
    scatter_result(plan, coll, theirs);
}

void between_groups(struct plan *plan, const struct collective *coll)
{
    static algorithm *const algorithms[COLLECTIVE_COUNT] = {
        [COLL_BARRIER] = barrier,
        [COLL_BCAST] = bcast,
        [COLL_GATHER] = gather_linear,
        [COLL_SCATTER] = scatter_linear,
        [COLL_ALLGATHER] = alltoall_pairwise,
        [COLL_ALLTOALL] = alltoall_pairwise,
        [COLL_REDUCE] = reduce,
        [COLL_ALLREDUCE] = allreduce,
        [COLL_REDUCE_SCATTER] = reduce_scatter,
    };
    algorithms[coll->kind](plan, coll);
}
