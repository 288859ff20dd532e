/* The table of algorithms, and the choice among them. Every rank must choose alike, so a condition looks only at what
 * all agree on: sizes in bytes, the operation and the shape of the group. */
#include "coll/algorithms.h"

typedef bool condition(const struct collective *coll);

static bool is_uniform(const struct collective *coll)
{
    return !coll->varies;
}

static bool op_commutes(const struct collective *coll)
{
    return coll->op->commutes;
}

static bool is_in_rank_order(const struct collective *coll)
{
    return hierarchy_is_in_rank_order(coll->comm);
}

static bool keeps_operand_order(const struct collective *coll)
{
    return op_commutes(coll) || is_in_rank_order(coll);
}

static size_t bytes_per_rank(const struct collective *coll)
{
    return coll->bytes / (size_t)coll->size;
}

static bool has_large_shares(const struct collective *coll)
{
    return bytes_per_rank(coll) > (size_t)8 * KIB;
}

static bool is_long_among_several(const struct collective *coll)
{
    return coll->size > 2 && bytes_per_rank(coll) >= (size_t)32 * KIB;
}

static bool is_long_vector(const struct collective *coll)
{
    return coll->bytes > (size_t)16 * KIB && coll->send.first.count >= coll->size;
}

static bool is_long_vector_among_several(const struct collective *coll)
{
    return coll->size > 2 && coll->bytes >= PIECE_BYTES && is_long_vector(coll);
}

/* Halving first folds such a group to a power of two, which sends whole vectors. A ring takes 2n rounds. */
static bool is_long_and_uneven(const struct collective *coll)
{
    return (coll->size & (coll->size - 1)) != 0 && coll->size <= 2 * WINDOW && is_long_among_several(coll);
}

static bool is_short_among_many(const struct collective *coll)
{
    return coll->size > FLAT_LIMIT && coll->bytes <= SHORT_BYTES;
}

static bool is_tiny_among_very_many(const struct collective *coll)
{
    return coll->size > WINDOW && coll->bytes <= 256;
}

static bool is_short_among_several(const struct collective *coll)
{
    return coll->size > 2 && bytes_per_rank(coll) <= SHORT_BYTES / 4;
}

/* A chain has the fewest messages, and the longest path. */
static bool suits_a_chain(const struct collective *coll)
{
    return team_of_everyone(coll->comm, 0).has_few_cores || coll->bytes >= (size_t)coll->size * PIECE_BYTES / 4;
}

static bool is_among_several_on_a_node(const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    return is_small_and_close(&everyone);
}

static bool is_bulk_on_a_node(const struct collective *coll)
{
    return is_among_several_on_a_node(coll) && coll->bytes > SHORT_BYTES;
}

static bool has_bulk_shares_on_a_node(const struct collective *coll)
{
    return is_among_several_on_a_node(coll) && bytes_per_rank(coll) >= SHORT_BYTES;
}

/* Where the ranks take turns on few cores, sharing the work out gains less against the tree's fewer messages. */
static bool has_whole_packets_on_a_node(const struct collective *coll)
{
    size_t least_share = team_of_everyone(coll->comm, 0).has_few_cores ? 2 * DIRECT_SHARE : DIRECT_SHARE;
    return is_among_several_on_a_node(coll) && bytes_per_rank(coll) >= least_share;
}

static bool is_long_vector_unless_on_a_node(const struct collective *coll)
{
    return is_long_vector(coll) && !is_among_several_on_a_node(coll);
}

static bool has_bulk_blocks_on_a_node(const struct collective *coll)
{
    return has_bulk_shares_on_a_node(coll) || coll->size == 2;
}

static bool is_long_and_far_flung(const struct collective *coll)
{
    return coll->size > 2 && coll->bytes > PIECE_BYTES &&
           (coll->size > FLAT_LIMIT || hierarchy_node_count(coll->comm) > 1);
}

static bool is_long_across_shared_nodes(const struct collective *coll)
{
    int nodes = hierarchy_node_count(coll->comm);
    return 1 < nodes && nodes < coll->size && coll->bytes > (size_t)16 * KIB && coll->send.first.count >= nodes;
}

static bool fills_nodes_evenly(const struct collective *coll)
{
    return is_uniform(coll) && hierarchy_ranks_per_node(coll->comm) > 0;
}

static bool is_short_between_full_nodes(const struct collective *coll)
{
    return hierarchy_node_count(coll->comm) > 1 && hierarchy_ranks_per_node(coll->comm) >= 4 &&
           coll->bytes <= SHORT_BYTES;
}

/* Its scratch is as large as the vector, where the pairwise exchange needs only a share but a round for each rank. */
static bool has_modest_shares_among_many(const struct collective *coll)
{
    return coll->size > FLAT_LIMIT && coll->bytes > SHORT_BYTES && !has_large_shares(coll);
}

struct choice {
    enum collective_kind kind;
    algorithm *plan;
    condition *precondition; /* without which it would be wrong, or NULL */
    condition *preference;   /* when it is chosen unasked, or NULL for whenever it is reached */
};

#define AS_CHOICE(kind, name, plan, precondition, preference) {COLL_##kind, plan, precondition, preference},
static const struct choice choices[] = {FOR_EACH_ALGORITHM(AS_CHOICE)};

/* Written only at start-up. */
static int forced[COLLECTIVE_COUNT];

static bool holds(condition *test, const struct collective *coll)
{
    return !test || test(coll);
}

static int choose(const struct collective *coll)
{
    int row = forced[coll->kind];
    if (row != NO_ALGORITHM && holds(choices[row].precondition, coll))
        return row;
    for (row = 0;; row++) {
        const struct choice *choice = &choices[row];
        if (choice->kind == coll->kind && holds(choice->precondition, coll) && holds(choice->preference, coll))
            return row;
    }
}

/* Where each block is a message of its own, spare room does no harm, and programs do leave some. */
static bool allows_spare_room(const struct collective *coll)
{
    return coll->neighbours || (coll->varies && coll->kind != COLL_ALLGATHER && !coll->op);
}

int algorithm_plan(struct plan *plan, const struct collective *coll)
{
    plan->exact_lengths = !allows_spare_room(coll);
    if (coll->across) {
        between_groups(plan, coll);
        return NO_ALGORITHM;
    }
    int row = choose(coll);
    choices[row].plan(plan, coll);
    return row;
}

int algorithms_force(const char *list)
{
    return algorithms_parse(list, forced);
}
