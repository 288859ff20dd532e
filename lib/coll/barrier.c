/* Barriers: messages without data. */
#include "coll/algorithms.h"

/* In round k each member tells the one 2^k places on, so after log n rounds it has heard of all. */
static void disseminate(struct plan *plan, const struct team *team)
{
    for (int64_t distance = 1; distance < team->size; distance *= 2) {
        plan_send(plan, no_data(), team_rank(team, team_shifted(team, team->me, (int)distance)));
        plan_receive(plan, no_data(), team_rank(team, team_shifted(team, team->me, (int)-distance)));
        plan_wait(plan);
    }
}

void arrive_up(struct plan *plan, const struct team_chain *chain, int levels)
{
    for (const struct team *team = chain->teams; team < chain->teams + levels; team++) {
        struct tree tree;
        tree_of(team, radix_for(team, 0), &tree);
        for (int i = 0; i < tree.child_count; i++)
            plan_receive(plan, no_data(), team_rank(team, tree.children[i].head));
        plan_wait(plan);
        if (tree.parent >= 0)
            plan_send(plan, no_data(), team_rank(team, tree.parent));
    }
}

void barrier_dissemination(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    disseminate(plan, &everyone);
}

void barrier_hierarchical(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, 0);
    int levels = levels_with_trees(&chain, 0);
    arrive_up(plan, &chain, levels);
    if (levels < chain.count)
        disseminate(plan, chain_last(&chain));
    spread_down(plan, &chain, levels, no_data());
}
