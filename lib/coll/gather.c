/* Gathers and scatters. The linear ones also serve intercommunicators. */
#include "coll/algorithms.h"

/* An empty block is sent too, so that ranks which disagree about a count get an error and do not hang. */
void gather_linear(struct plan *plan, const struct collective *coll)
{
    if (!collective_is_root(coll)) {
        send_to_peer(plan, coll, coll->send.first, coll->root);
        return;
    }
    for (int rank = 0; rank < coll->peers; rank++) {
        if (plan->in_round == WINDOW)
            plan_wait(plan);
        if (coll->across || rank != coll->rank)
            receive_from_peer(plan, coll, block_of(&coll->receive, rank), rank);
    }
    if (!coll->across)
        plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
}

void scatter_linear(struct plan *plan, const struct collective *coll)
{
    if (!collective_is_root(coll)) {
        receive_from_peer(plan, coll, coll->receive.first, coll->root);
        return;
    }
    for (int rank = 0; rank < coll->peers; rank++) {
        if (plan->in_round == WINDOW)
            plan_wait(plan);
        if (coll->across || rank != coll->rank)
            send_to_peer(plan, coll, block_of(&coll->send, rank), rank);
    }
    if (!coll->across)
        plan_copy(plan, block_of(&coll->send, coll->rank), coll->receive.first);
}

static struct region blocks_of_subtree(const struct team *team, const struct blocks *blocks, struct subtree subtree)
{
    return blocks_range(blocks, team_start(team, subtree.first), team_start(team, subtree.end));
}

void gather_up(struct plan *plan, const struct team_chain *chain, int levels, int radix, const struct blocks *blocks)
{
    for (const struct team *team = chain->teams; team < chain->teams + levels; team++) {
        struct tree tree;
        tree_of(team, radix, &tree);
        for (int i = 0; i < tree.child_count; i++)
            plan_receive(plan, blocks_of_subtree(team, blocks, tree.children[i]),
                         team_rank(team, tree.children[i].head));
        plan_wait(plan);
        if (tree.parent >= 0)
            plan_send(plan, blocks_of_subtree(team, blocks, tree.own), team_rank(team, tree.parent));
    }
}

/* Where the blocks of all that this rank stands for collect: `given` on the root, and on a leaf its `own` alone. */
static struct blocks room_for_subtree(struct plan *plan, const struct collective *coll, const struct team_chain *chain,
                                      struct blocks given, struct region own)
{
    if (collective_is_root(coll))
        return given;
    const struct team *last = chain_last(chain);
    struct tree tree;
    tree_of(last, 2, &tree);
    int first = team_start(last, tree.own.first);
    int count = team_start(last, tree.own.end) - first;
    struct region block = count == 1 ? own : plan_scratch_bytes(plan, (size_t)count * coll->bytes);
    MPI_Count each = block.count / count;
    return (struct blocks){.first = region_slice(block, -first * each, each)};
}

void gather_binomial(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_in_rank_order(coll->comm, coll->root);
    struct blocks blocks = room_for_subtree(plan, coll, &chain, coll->receive, coll->send.first);
    plan_copy(plan, coll->send.first, block_of(&blocks, coll->rank));
    gather_up(plan, &chain, chain.count, 2, &blocks);
}

void scatter_down(struct plan *plan, const struct team_chain *chain, int levels, const struct blocks *blocks)
{
    for (int level = levels - 1; level >= 0; level--) {
        const struct team *team = &chain->teams[level];
        struct tree tree;
        tree_of(team, 2, &tree);
        if (tree.parent >= 0) {
            plan_receive(plan, blocks_of_subtree(team, blocks, tree.own), team_rank(team, tree.parent));
            plan_wait(plan);
        }
        for (int i = tree.child_count - 1; i >= 0; i--)
            plan_send(plan, blocks_of_subtree(team, blocks, tree.children[i]), team_rank(team, tree.children[i].head));
    }
}

void scatter_binomial(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_in_rank_order(coll->comm, coll->root);
    struct blocks blocks = room_for_subtree(plan, coll, &chain, coll->send, coll->receive.first);
    scatter_down(plan, &chain, chain.count, &blocks);
    plan_copy(plan, block_of(&blocks, coll->rank), coll->receive.first);
}
