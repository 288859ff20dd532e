/* Gathers and scatters. The linear ones also serve intercommunicators. */
#include "coll/algorithms.h"

static bool is_self(const struct collective *coll, int rank)
{
    return !coll->across && rank == coll->rank;
}

/* An empty block is sent too, so that ranks which disagree about a count get an error and do not hang. */
void gather_linear(struct plan *plan, const struct collective *coll)
{
    if (!collective_is_root(coll)) {
        (coll->across ? plan_send_across : plan_send)(plan, coll->send.first, coll->root);
        return;
    }
    for (int rank = 0; rank < coll->peers; rank++) {
        if (plan->in_round == WINDOW)
            plan_wait(plan);
        if (!is_self(coll, rank))
            (coll->across ? plan_receive_across : plan_receive)(plan, block_of(&coll->receive, rank), rank);
    }
    if (!coll->across)
        plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
}

void scatter_linear(struct plan *plan, const struct collective *coll)
{
    if (!collective_is_root(coll)) {
        (coll->across ? plan_receive_across : plan_receive)(plan, coll->receive.first, coll->root);
        return;
    }
    for (int rank = 0; rank < coll->peers; rank++) {
        if (plan->in_round == WINDOW)
            plan_wait(plan);
        if (!is_self(coll, rank))
            (coll->across ? plan_send_across : plan_send)(plan, block_of(&coll->send, rank), rank);
    }
    if (!coll->across)
        plan_copy(plan, block_of(&coll->send, coll->rank), coll->receive.first);
}

static struct region blocks_of_branch(const struct team *team, const struct blocks *blocks, struct branch branch)
{
    return blocks_range(blocks, team_start(team, branch.first), team_start(team, branch.end));
}

void gather_in_team(struct plan *plan, const struct team *team, const struct tree *tree, const struct blocks *blocks,
                    struct region own)
{
    for (int i = 0; i < tree->child_count; i++)
        plan_receive(plan, blocks_of_branch(team, blocks, tree->children[i]), team_rank(team, tree->children[i].head));
    plan_wait(plan);
    if (tree->parent >= 0)
        plan_send(plan, tree->child_count ? blocks_of_branch(team, blocks, tree->own) : own,
                  team_rank(team, tree->parent));
}

/* Room for the packed blocks of a subtree, which keep their numbers. */
static struct blocks scratch_for_branch(struct plan *plan, struct branch branch, size_t block_bytes)
{
    struct region room = plan_scratch_bytes(plan, (size_t)(branch.end - branch.first) * block_bytes);
    return (struct blocks){.first = region_slice(room, -branch.first * (MPI_Count)block_bytes, (MPI_Count)block_bytes)};
}

void gather_binomial(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    struct tree tree;
    tree_of(&everyone, 2, &tree);
    struct blocks blocks = coll->receive;
    if (!collective_is_root(coll) && tree.child_count)
        blocks = scratch_for_branch(plan, tree.own, coll->bytes);
    if (collective_is_root(coll) || tree.child_count)
        plan_copy(plan, coll->send.first, block_of(&blocks, coll->rank));
    gather_in_team(plan, &everyone, &tree, &blocks, coll->send.first);
}

void scatter_binomial(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    struct tree tree;
    tree_of(&everyone, 2, &tree);
    struct blocks blocks = coll->send;
    if (!collective_is_root(coll) && !tree.child_count) {
        plan_receive(plan, coll->receive.first, tree.parent);
        return;
    }
    if (!collective_is_root(coll)) {
        blocks = scratch_for_branch(plan, tree.own, coll->bytes);
        plan_receive(plan, blocks_of_branch(&everyone, &blocks, tree.own), tree.parent);
        plan_wait(plan);
    }
    for (int i = tree.child_count - 1; i >= 0; i--)
        plan_send(plan, blocks_of_branch(&everyone, &blocks, tree.children[i]), tree.children[i].head);
    plan_copy(plan, block_of(&blocks, coll->rank), coll->receive.first);
}
