/* Reduce and allreduce.
 *
 * Partial results always cover consecutive ranks, with the lower ones as the left operand, unless the operation
 * commutes. Either one rank computes an element for all, or all that compute it use the same operands in the same
 * order, so every rank gets the same bits. Nothing depends on the order in which messages arrive. */
#include "coll/algorithms.h"

#include <limits.h>
#include <stdlib.h>

static enum operand_order order_for(bool theirs_is_lower)
{
    return theirs_is_lower ? THEIRS_FIRST : OURS_FIRST;
}

static void provide_total(struct plan *plan, struct reduction *reduction)
{
    if (!region_exists(reduction->total))
        reduction->total = plan_scratch_like(plan, reduction->partial);
}

static void combine(struct plan *plan, struct reduction *reduction, struct region theirs, enum operand_order order)
{
    if (order == THEIRS_FIRST)
        plan_reduce(plan, reduction->op, theirs, reduction->partial, reduction->total);
    else
        plan_reduce(plan, reduction->op, reduction->partial, theirs, reduction->total);
    reduction->partial = reduction->total;
}

void receive_and_reduce(struct plan *plan, struct reduction *reduction, int rank, enum operand_order order)
{
    provide_total(plan, reduction);
    size_t scratch_used = plan->scratch_used;
    /* Without a kernel, only the right operand turns into the result for free. */
    bool lands_in_total = !same_place(reduction->partial, reduction->total) &&
                          (order == OURS_FIRST || op_kernel_for(reduction->op, reduction->total.type));
    struct region theirs = lands_in_total ? reduction->total : plan_scratch_like(plan, reduction->total);
    plan_receive(plan, theirs, rank);
    plan_wait(plan);
    combine(plan, reduction, theirs, order);
    plan->scratch_used = scratch_used;
}

/* Short operands all come in one round. */
static void reduce_children_together(struct plan *plan, const struct team *team, const struct tree *tree,
                                     struct reduction *reduction)
{
    struct region theirs[MAX_CHILDREN];
    provide_total(plan, reduction);
    for (int i = 0; i < tree->child_count; i++) {
        theirs[i] = plan_scratch_like(plan, reduction->total);
        plan_receive(plan, theirs[i], team_rank(team, tree->children[i].head));
    }
    plan_wait(plan);
    for (int i = 0; i < tree->child_count; i++)
        combine(plan, reduction, theirs[i], order_for(tree->children[i].head < team->me));
}

/* Long ones take turns, and so share their scratch. */
static void reduce_children_in_turn(struct plan *plan, const struct team *team, const struct tree *tree,
                                    struct reduction *reduction)
{
    for (int i = 0; i < tree->child_count; i++) {
        int child = tree->children[i].head;
        receive_and_reduce(plan, reduction, team_rank(team, child), order_for(child < team->me));
    }
}

static void reduce_in_team(struct plan *plan, const struct team *team, int radix, struct reduction *reduction)
{
    struct tree tree;
    tree_of(team, radix, &tree);
    if (tree.child_count > 1 && region_bytes(reduction->partial) <= SHORT_BYTES)
        reduce_children_together(plan, team, &tree, reduction);
    else
        reduce_children_in_turn(plan, team, &tree, reduction);
    if (tree.parent >= 0)
        plan_send(plan, reduction->partial, team_rank(team, tree.parent));
}

/* Leaves the result of the lowest `levels` teams as the partial result of their roots. */
static void reduce_up(struct plan *plan, const struct team_chain *chain, int levels, struct reduction *reduction)
{
    for (const struct team *team = chain->teams; team < chain->teams + levels; team++)
        reduce_in_team(plan, team, radix_for(team, region_bytes(reduction->partial)), reduction);
}

struct region reduce_to_first(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = coll->op->commutes ? chain_of(coll->comm, 0) : chain_in_rank_order(coll->comm, 0);
    struct reduction reduction = {.op = coll->op, .partial = coll->send.first};
    reduce_up(plan, &chain, chain.count, &reduction);
    return reduction.partial;
}

/* Matters only to a rank that is alone, whose input is the result. */
static void deliver(struct plan *plan, const struct collective *coll)
{
    if (coll->size == 1)
        plan_copy(plan, coll->send.first, coll->receive.first);
}

void reduce_hierarchical(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, coll->root);
    struct reduction reduction = reduction_of(coll);
    reduce_up(plan, &chain, chain.count, &reduction);
    deliver(plan, coll);
}

void reduce_binomial(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    struct reduction reduction = reduction_of(coll);
    reduce_in_team(plan, &everyone, 2, &reduction);
    deliver(plan, coll);
}

/* A team cut down to a power of two of players. Each of the first `pairs` is two neighbours, of whom one plays. */
struct fold {
    const struct team *team;
    int players, pairs;
    int me;   /* as a player */
    int twin; /* the rank of the other in this rank's pair, or MPI_PROC_NULL */
    bool plays;
};

static int player_of(const struct fold *fold, int member)
{
    return member < 2 * fold->pairs ? member / 2 : member - fold->pairs;
}

/* The lower of the members that a player stands for. */
static int first_member_of(const struct fold *fold, int player)
{
    return player < fold->pairs ? 2 * player : player + fold->pairs;
}

/* The root plays for its pair, and in any other the lower member does. */
static int rank_of_player(const struct fold *fold, int player)
{
    if (player == player_of(fold, fold->team->root))
        return team_rank(fold->team, fold->team->root);
    return team_rank(fold->team, first_member_of(fold, player));
}

static int players_among(int members)
{
    int players = 1;
    while (players <= members / 2)
        players *= 2;
    return players;
}

static struct fold fold_of(const struct team *team)
{
    struct fold fold = {.team = team, .players = players_among(team->size)};
    fold.pairs = team->size - fold.players;
    fold.me = player_of(&fold, team->me);
    fold.twin = fold.me < fold.pairs ? team_rank(team, team->me ^ 1) : MPI_PROC_NULL;
    fold.plays = rank_of_player(&fold, fold.me) == team_rank(team, team->me);
    return fold;
}

static void fold_in(struct plan *plan, const struct fold *fold, struct reduction *reduction)
{
    if (!fold->plays) {
        plan_send(plan, reduction->partial, fold->twin);
        plan_wait(plan);
    } else if (fold->twin != MPI_PROC_NULL) {
        receive_and_reduce(plan, reduction, fold->twin, order_for(fold->team->me % 2 == 1));
    }
}

static void fold_out(struct plan *plan, const struct fold *fold, struct region result)
{
    if (fold->twin == MPI_PROC_NULL)
        return;
    plan_wait(plan);
    if (fold->plays)
        plan_send(plan, result, fold->twin);
    else
        plan_receive(plan, result, fold->twin);
    plan_wait(plan);
}

/* Recursive doubling: in round k, players 2^k apart swap all they have, and both reduce it. */
static void reduce_by_doubling(struct plan *plan, const struct team *team, struct reduction *reduction)
{
    struct fold fold = fold_of(team);
    fold_in(plan, &fold, reduction);
    for (int bit = 1; fold.plays && bit < fold.players; bit *= 2) {
        int partner = rank_of_player(&fold, fold.me ^ bit);
        plan_send(plan, reduction->partial, partner);
        receive_and_reduce(plan, reduction, partner, order_for(fold.me & bit));
    }
    fold_out(plan, &fold, reduction->total);
}

void allreduce_doubling(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    struct reduction reduction = reduction_of(coll);
    reduce_by_doubling(plan, &everyone, &reduction);
    deliver(plan, coll);
}

void allreduce_hierarchical(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, 0);
    int levels = levels_with_trees(&chain, coll->bytes);
    struct reduction reduction = reduction_of(coll);
    reduce_up(plan, &chain, levels, &reduction);
    if (same_place(reduction.partial, reduction.total))
        plan_wait(plan); /* what was sent up is about to be overwritten */
    if (levels < chain.count)
        reduce_by_doubling(plan, chain_last(&chain), &reduction);
    spread_down(plan, &chain, levels, reduction.total);
    deliver(plan, coll);
}

static struct reduction reduction_piece(const struct reduction *whole, MPI_Count first, MPI_Count most)
{
    struct reduction piece = {.op = whole->op, .partial = region_piece(whole->partial, first, most)};
    if (region_exists(whole->total))
        piece.total = region_piece(whole->total, first, most);
    return piece;
}

/* Rabenseifner's algorithm. In round k, players 2^k apart each reduce one half of what they share, until each has the
 * result for 1/n of the vector; then the rounds are undone to collect it. A rank moves twice the vector, whatever n. */
struct halving {
    struct fold fold;
    int round_count;
    struct {
        int partner;
        struct region kept, given; /* the halves of the total */
    } rounds[sizeof(int) * CHAR_BIT];
};

/* Afterwards the whole's partial result is its total, of which each player has filled a part. */
static void halve(struct plan *plan, const struct team *team, struct reduction *whole, struct halving *halving)
{
    halving->fold = fold_of(team);
    halving->round_count = 0;
    const struct fold *fold = &halving->fold;
    fold_in(plan, fold, whole);
    if (fold->plays)
        provide_total(plan, whole);
    struct reduction kept = *whole;
    for (int bit = 1; fold->plays && bit < fold->players; bit *= 2) {
        bool keeps_upper = fold->me & bit;
        MPI_Count half = kept.partial.count / 2;
        struct reduction lower = reduction_piece(&kept, 0, half);
        struct reduction upper = reduction_piece(&kept, half, kept.partial.count - half);
        struct reduction given = keeps_upper ? lower : upper;
        kept = keeps_upper ? upper : lower;
        int partner = rank_of_player(fold, fold->me ^ bit);
        plan_send(plan, given.partial, partner);
        receive_and_reduce(plan, &kept, partner, order_for(keeps_upper));
        plan_reduce_on_arrival(plan);
        int round = halving->round_count++;
        halving->rounds[round].partner = partner;
        halving->rounds[round].kept = kept.total;
        halving->rounds[round].given = given.total;
    }
    whole->partial = whole->total;
}

/* The team's root gets the result. Of two partners, the one who is further from it hands over, and is done. */
static void halve_and_gather(struct plan *plan, const struct team *team, struct reduction *whole)
{
    if (team->size == 1)
        return;
    struct halving halving;
    halve(plan, team, whole, &halving);
    int bits_unlike_root = halving.fold.me ^ player_of(&halving.fold, team->root);
    for (int round = halving.round_count - 1; round >= 0; round--) {
        plan_wait(plan);
        if (bits_unlike_root & (1 << round)) {
            plan_send(plan, halving.rounds[round].kept, halving.rounds[round].partner);
            break;
        }
        plan_receive(plan, halving.rounds[round].given, halving.rounds[round].partner);
    }
    plan_wait(plan); /* the next segment takes over the scratch */
}

/* Every member gets the result. */
static void halve_and_double(struct plan *plan, const struct team *team, struct reduction *whole)
{
    if (team->size == 1)
        return;
    struct halving halving;
    halve(plan, team, whole, &halving);
    for (int round = halving.round_count - 1; round >= 0; round--) {
        plan_wait(plan);
        plan_send(plan, halving.rounds[round].kept, halving.rounds[round].partner);
        plan_receive(plan, halving.rounds[round].given, halving.rounds[round].partner);
    }
    fold_out(plan, &halving.fold, whole->total);
}

/* The root of the team at that level gets its result. */
static void reduce_level(struct plan *plan, const struct team_chain *chain, int level, struct reduction *whole)
{
    const struct team *team = &chain->teams[level];
    bool has_large_shares =
        whole->partial.count >= team->size && region_bytes(whole->partial) >= (size_t)team->size * DIRECT_SHARE;
    if (level > 0 || !chain->has_levels || !is_small_and_close(team) || !has_large_shares) {
        halve_and_gather(plan, team, whole);
        return;
    }
    if (team->me == team->root)
        provide_total(plan, whole);
    reduce_directly(plan, team, *whole);
    whole->partial = whole->total;
}

typedef void segment_reducer(struct plan *plan, const struct team_chain *chain, struct reduction segment);

static void reduce_segment_for_root(struct plan *plan, const struct team_chain *chain, struct reduction segment)
{
    for (int level = 0; level < chain->count; level++)
        reduce_level(plan, chain, level, &segment);
}

static void reduce_segment_for_all(struct plan *plan, const struct team_chain *chain, struct reduction segment)
{
    int levels = chain_levels_below_top(chain);
    for (int level = 0; level < levels; level++)
        reduce_level(plan, chain, level, &segment);
    if (chain->reaches_top)
        halve_and_double(plan, chain_last(chain), &segment);
    if (levels > 0) {
        plan_wait(plan);
        spread_in_pieces(plan, chain, levels, segment.total);
    }
}

/* `members` are those of the widest team. */
static size_t segment_bytes(const struct collective *coll, int members)
{
    size_t players = (size_t)players_among(members);
    size_t pieces = players <= 4 ? players : max_size(4, players / 8);
    if (hierarchy_node_count(coll->comm) > 1) /* a round costs more there than the cache gains */
        pieces = max_size(pieces, 16);
    return pieces * PIECE_BYTES;
}

/* The vector goes through in segments, so that a result is sent on while it is still in the cache. */
static void halve_in_segments(struct plan *plan, const struct collective *coll, const struct team_chain *chain,
                              size_t bytes, segment_reducer *reduce_segment)
{
    struct reduction whole = reduction_of(coll);
    MPI_Count length = elements_in(whole.partial, bytes);
    for (MPI_Count first = 0; has_piece_at(whole.partial, first); first += length) {
        size_t scratch_used = plan->scratch_used;
        reduce_segment(plan, chain, reduction_piece(&whole, first, length));
        plan->scratch_used = scratch_used;
    }
    deliver(plan, coll);
}

void reduce_halving(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of_one_team(coll->comm, coll->root);
    halve_in_segments(plan, coll, &chain, segment_bytes(coll, coll->size), reduce_segment_for_root);
}

void allreduce_halving(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of_one_team(coll->comm, 0);
    halve_in_segments(plan, coll, &chain, segment_bytes(coll, coll->size), reduce_segment_for_all);
}

static size_t tiered_segment_bytes(const struct collective *coll)
{
    int nodes = hierarchy_node_count(coll->comm);
    return segment_bytes(coll, nodes > 4 ? nodes : 4);
}

/* Only a node's result crosses the network. */
void reduce_tiered(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, coll->root);
    halve_in_segments(plan, coll, &chain, tiered_segment_bytes(coll), reduce_segment_for_root);
}

void allreduce_tiered(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, 0);
    halve_in_segments(plan, coll, &chain, tiered_segment_bytes(coll), reduce_segment_for_all);
}

/* The shares of all the ranks that `count` players from `first` on stand for. */
static struct region shares_of_players(const struct fold *fold, const struct blocks *shares, int first, int count)
{
    return blocks_range(shares, team_start(fold->team, first_member_of(fold, first)),
                        team_start(fold->team, first_member_of(fold, first + count)));
}

/* Halving that cuts between the players' shares. Neighbours meet first, which keeps the order of the operands and
 * leaves each with the shares of the player whose number is its own backwards, so those two then swap. */
static void halve_among_players(struct plan *plan, const struct fold *fold, struct op *op, const struct blocks *inputs,
                                const struct blocks *totals)
{
    const struct blocks *partials = inputs;
    int first_kept = 0;
    for (int bit = 1; bit < fold->players; bit *= 2) {
        int count = fold->players / bit / 2;
        bool keeps_upper = fold->me & bit;
        int first_given = first_kept;
        if (keeps_upper)
            first_kept += count;
        else
            first_given += count;
        int partner = rank_of_player(fold, fold->me ^ bit);
        struct reduction kept = {
            .op = op,
            .partial = shares_of_players(fold, partials, first_kept, count),
            .total = shares_of_players(fold, totals, first_kept, count),
        };
        plan_send(plan, shares_of_players(fold, partials, first_given, count), partner);
        receive_and_reduce(plan, &kept, partner, order_for(keeps_upper));
        partials = totals;
    }
    if (first_kept != fold->me) {
        int partner = rank_of_player(fold, first_kept);
        plan_send(plan, shares_of_players(fold, totals, first_kept, 1), partner);
        plan_receive(plan, shares_of_players(fold, totals, fold->me, 1), partner);
    }
}

/* `layout` says how the vector is cut into the ranks' shares. */
static void halve_into_shares(struct plan *plan, const struct team *team, struct reduction *whole, struct blocks layout)
{
    struct fold fold = fold_of(team);
    fold_in(plan, &fold, whole);
    provide_total(plan, whole);
    struct blocks inputs = layout;
    inputs.first.at = whole->partial.at;
    struct blocks totals = layout;
    totals.first.at = whole->total.at;
    if (fold.plays)
        halve_among_players(plan, &fold, whole->op, &inputs, &totals);
    if (fold.twin != MPI_PROC_NULL) {
        int idle = fold.plays ? team->me ^ 1 : team->me;
        fold_out(plan, &fold, blocks_range(&totals, team_start(team, idle), team_start(team, idle + 1)));
    }
    plan_wait(plan);
    whole->partial = whole->total;
}

void reduce_into_shares(struct plan *plan, const struct collective *coll, const struct team_chain *chain,
                        struct blocks *shares)
{
    struct reduction whole = {.op = coll->op, .partial = coll->send.first};
    for (int level = 0; level < chain_levels_below_top(chain); level++)
        reduce_level(plan, chain, level, &whole);
    if (chain->reaches_top && coll->size > 1)
        halve_into_shares(plan, chain_last(chain), &whole, *shares);
    if (!region_exists(whole.partial))
        whole.partial = plan_scratch_like(plan, coll->send.first);
    shares->first.at = whole.partial.at;
}

/* Each of n pieces goes round the ring once to be reduced and once to be shared. Pieces start at different ranks, so
 * the operation must commute. */
void allreduce_ring(struct plan *plan, const struct collective *coll)
{
    struct team ring = team_of_everyone(coll->comm, 0);
    struct reduction whole = reduction_of(coll);
    int next = team_shifted(&ring, ring.me, 1);
    int previous = team_shifted(&ring, ring.me, -1);
    MPI_Count segment = elements_in(whole.partial, PIECE_BYTES) * ring.size;
    for (MPI_Count first = 0; has_piece_at(whole.partial, first); first += segment) {
        struct blocks inputs = blocks_split(region_piece(whole.partial, first, segment), ring.size);
        struct blocks totals = {.first = region_piece(whole.total, first, segment), .starts = inputs.starts};
        struct reduction piece = {.partial = block_of(&inputs, ring.me)};
        for (int round = 1; round < ring.size; round++) {
            int block = team_shifted(&ring, ring.me, -round);
            plan_send(plan, piece.partial, next);
            piece = (struct reduction){whole.op, block_of(&inputs, block), block_of(&totals, block)};
            receive_and_reduce(plan, &piece, previous, THEIRS_FIRST);
            plan_reduce_on_arrival(plan);
        }
        circulate(plan, &ring, &totals, 1, false);
        free(inputs.starts);
    }
    deliver(plan, coll);
}
