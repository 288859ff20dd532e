/* Allgathers. Blocks go straight to their places in the receive buffer, unless a v form leaves gaps between them and
 * the algorithm sends several at once. */
#include "coll/algorithms.h"

#include "base/memory.h"

void circulate(struct plan *plan, const struct team *team, const struct blocks *blocks, int shift, bool root_has_all)
{
    int next = team_shifted(team, team->me, 1);
    int previous = team_shifted(team, team->me, -1);
    for (int round = 0; round < team->size - 1; round++) {
        if (round > 0)
            plan_wait(plan);
        if (!root_has_all || next != team->root)
            plan_send(plan, block_of(blocks, team_shifted(team, team->me, shift - round)), team_rank(team, next));
        if (!root_has_all || team->me != team->root)
            plan_receive(plan, block_of(blocks, team_shifted(team, previous, shift - round)),
                         team_rank(team, previous));
    }
}

/* n - 1 rounds, in each of which a rank passes one block to its neighbour. */
void allgather_ring(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
    circulate(plan, &everyone, &coll->receive, 0, false);
}

/* The blocks of `count` members from `first` on, round the end if need be, in which case they are two messages. */
static void transfer_members(struct plan *plan, void (*transfer)(struct plan *, struct region, int),
                             const struct team *team, const struct blocks *blocks, int first, int count, int partner)
{
    int rank = team_rank(team, partner);
    int beyond = first + count - team->size;
    if (beyond <= 0) {
        transfer(plan, blocks_range(blocks, team_start(team, first), team_start(team, first + count)), rank);
    } else {
        transfer(plan, blocks_range(blocks, team_start(team, first), team_start(team, team->size)), rank);
        transfer(plan, blocks_range(blocks, team_start(team, 0), team_start(team, beyond)), rank);
    }
}

/* Bruck's algorithm: a member that has the blocks of 2^k members from itself on gets the next 2^k, in log n rounds. */
static void double_up(struct plan *plan, const struct team *team, const struct blocks *blocks)
{
    for (int have = 1; have < team->size;) {
        int lacking = team->size - have;
        int count = have < lacking ? have : lacking;
        int source = team_shifted(team, team->me, have);
        transfer_members(plan, plan_send, team, blocks, team->me, count, team_shifted(team, team->me, -have));
        transfer_members(plan, plan_receive, team, blocks, source, count, source);
        plan_wait(plan);
        have += count;
    }
}

static bool are_adjacent(const struct block_lists *lists, int count)
{
    for (int i = 1; i < count; i++)
        if (number_at(lists->displacements, i) !=
            number_at(lists->displacements, i - 1) + number_at(lists->counts, i - 1))
            return false;
    return true;
}

/* The blocks of a v form, one after another from `first` on, where each of their elements takes `unit` of its. */
static struct blocks strip_from(const struct collective *coll, struct region first, MPI_Count unit)
{
    MPI_Count *starts = reallocate(NULL, (size_t)coll->size + 1, sizeof *starts);
    starts[0] = 0;
    for (int i = 0; i < coll->size; i++)
        starts[i + 1] = starts[i] + number_at(coll->receive.lists->counts, i) * unit;
    return (struct blocks){.first = first, .starts = starts};
}

/* Where the blocks collect, one after another, with this rank's in place. */
static struct blocks open_strip(struct plan *plan, const struct collective *coll)
{
    const struct block_lists *lists = coll->receive.lists;
    struct blocks strip;
    if (!lists)
        strip = coll->receive;
    else if (are_adjacent(lists, coll->size))
        strip = strip_from(coll, region_slice(coll->receive.first, number_at(lists->displacements, 0), 0), 1);
    else
        strip = strip_from(coll, plan_scratch_bytes(plan, coll->bytes), coll->receive.first.type->size);
    plan_copy(plan, coll->send.first, block_of(&strip, coll->rank));
    return strip;
}

static void close_strip(struct plan *plan, const struct collective *coll, struct blocks *strip)
{
    if (strip->first.at.area == AREA_SCRATCH)
        for (int i = 0; i < coll->size; i++)
            plan_copy(plan, block_of(strip, i), block_of(&coll->receive, i));
    free(strip->starts);
}

void allgather_bruck(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    struct blocks strip = open_strip(plan, coll);
    double_up(plan, &everyone, &strip);
    close_strip(plan, coll, &strip);
}

void allgather_hierarchical(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, 0);
    int levels = levels_with_trees(&chain, coll->bytes);
    struct blocks strip = open_strip(plan, coll);
    gather_up(plan, &chain, levels, FLAT_LIMIT, &strip);
    plan_wait(plan); /* what was sent up is about to be overwritten */
    if (levels < chain.count)
        double_up(plan, chain_last(&chain), &strip);
    spread_down(plan, &chain, levels, blocks_range(&strip, 0, coll->size));
    close_strip(plan, coll, &strip);
}
