/* Broadcasts. */
#include "coll/algorithms.h"

#include <stdlib.h>

/* The team's root gives `data` to the others. */
static void spread_in_team(struct plan *plan, const struct team *team, int radix, struct region data)
{
    struct tree tree;
    tree_of(team, radix, &tree);
    if (tree.parent >= 0) {
        plan_receive(plan, data, team_rank(team, tree.parent));
        plan_wait(plan);
    }
    for (int i = tree.child_count - 1; i >= 0; i--) /* the largest subtree first */
        plan_send(plan, data, team_rank(team, tree.children[i].head));
}

void spread_down(struct plan *plan, const struct team_chain *chain, int levels, struct region data)
{
    for (int level = levels - 1; level >= 0; level--)
        spread_in_team(plan, &chain->teams[level], radix_for(&chain->teams[level], region_bytes(data)), data);
}

void spread_by_hierarchy(struct plan *plan, struct region data, int root)
{
    struct team_chain chain = chain_of(plan->comm, root);
    spread_down(plan, &chain, chain.count, data);
}

void bcast_hierarchical(struct plan *plan, const struct collective *coll)
{
    spread_by_hierarchy(plan, coll->receive.first, coll->root);
}

void bcast_binomial(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    spread_in_team(plan, &everyone, 2, coll->receive.first);
}

/* The root deals out a share to each rank, and the shares go round a ring: no rank sends more than twice the message.
 * Ranks may describe the data by different types, so it is cut as bytes. */
void bcast_scatter_ring(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    struct region data = coll->receive.first;
    bool packs = !data.type->contiguous, is_root = coll->rank == coll->root;
    struct region bytes = packs ? plan_scratch_bytes(plan, coll->bytes) : region_simplified(data);
    struct blocks shares = blocks_split(bytes, coll->size);
    if (is_root && packs)
        plan_copy(plan, data, bytes);
    for (int distance = 1; is_root && distance < coll->size; distance++) {
        int rank = team_shifted(&everyone, everyone.me, distance);
        plan_send(plan, block_of(&shares, rank), rank);
        if (distance % WINDOW == 0)
            plan_wait(plan);
    }
    if (!is_root) {
        plan_receive(plan, block_of(&shares, coll->rank), coll->root);
        plan_wait(plan);
    }
    circulate(plan, &everyone, &shares, 0, true);
    plan_wait(plan);
    if (!is_root && packs)
        plan_copy(plan, bytes, data);
    free(shares.starts);
}
