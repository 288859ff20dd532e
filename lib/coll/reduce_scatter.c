/* Reduce-scatters. */
#include "coll/algorithms.h"

#include "base/memory.h"

/* `vector` cut into the blocks that the ranks get. The caller frees `starts`. */
static struct blocks shares_of(const struct collective *coll, struct region vector)
{
    const struct block_lists *lists = coll->receive.lists;
    struct blocks shares = {.first = region_slice(vector, 0, coll->receive.first.count)};
    if (lists) {
        shares.starts = allocate_zeroed((size_t)coll->size + 1, sizeof *shares.starts);
        for (int i = 0; i < coll->size; i++)
            shares.starts[i + 1] = shares.starts[i] + number_at(lists->counts, i);
    }
    return shares;
}

void scatter_result(struct plan *plan, const struct collective *coll, struct region result)
{
    struct collective scatter = *coll;
    scatter.across = false;
    scatter.peers = coll->size;
    scatter.root = 0;
    scatter.send = shares_of(coll, result);
    scatter_linear(plan, &scatter);
    free(scatter.send.starts);
}

void reduce_scatter_hierarchical(struct plan *plan, const struct collective *coll)
{
    struct region result = reduce_to_first(plan, coll);
    if (coll->in_place)
        plan_wait(plan); /* what was sent up is about to be overwritten */
    scatter_result(plan, coll, result);
}

/* No rank sends more than twice the vector, and only the results of nodes cross the network. */
void reduce_scatter_halving(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_in_rank_order(coll->comm, 0);
    struct blocks shares = shares_of(coll, coll->send.first);
    reduce_into_shares(plan, coll, &chain, &shares);
    scatter_down(plan, &chain, chain_levels_below_top(&chain), &shares);
    plan_copy(plan, block_of(&shares, coll->rank), coll->receive.first);
    free(shares.starts);
}

/* In round k a rank sends the one k places on its block, and gets its own from k places back. Operands so come in
 * falling order, first from the ranks below and then from those above, which are reduced apart if order matters. */
void reduce_scatter_pairwise(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    struct blocks shares = shares_of(coll, coll->send.first);
    struct region output = coll->receive.first;
    struct reduction below = {.op = coll->op, .partial = block_of(&shares, coll->rank)};
    struct reduction above = {.total = no_region()};
    if (!coll->in_place) /* or else the output holds blocks that have yet to be sent */
        below.total = output;
    for (int distance = 1; distance < coll->size; distance++) {
        int destination = team_shifted(&everyone, everyone.me, distance);
        int source = team_shifted(&everyone, everyone.me, -distance);
        plan_send(plan, block_of(&shares, destination), destination);
        if (coll->op->commutes || source < coll->rank) {
            receive_and_reduce(plan, &below, source, THEIRS_FIRST);
        } else if (region_exists(above.total)) {
            receive_and_reduce(plan, &above, source, THEIRS_FIRST);
        } else {
            struct region highest = plan_scratch_like(plan, output);
            above = (struct reduction){coll->op, highest, highest};
            plan_receive(plan, highest, source);
            plan_wait(plan);
        }
    }
    if (region_exists(above.total)) {
        plan_reduce(plan, coll->op, below.partial, above.total, above.total);
        plan_copy(plan, above.total, output);
    } else {
        plan_copy(plan, below.partial, output);
    }
    free(shares.starts);
}
