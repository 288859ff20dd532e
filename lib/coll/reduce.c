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
    if (!reduction->total.type)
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

/* Short operands all come in one round. Long ones take turns, and so share their scratch. */
static void reduce_in_team(struct plan *plan, const struct team *team, int radix, struct reduction *reduction)
{
    struct tree tree;
    tree_of(team, radix, &tree);
    bool together = tree.child_count > 1 && region_bytes(reduction->partial) <= SHORT_BYTES;
    struct region theirs[MAX_CHILDREN];
    if (together) {
        provide_total(plan, reduction);
        for (int i = 0; i < tree.child_count; i++) {
            theirs[i] = plan_scratch_like(plan, reduction->total);
            plan_receive(plan, theirs[i], team_rank(team, tree.children[i].head));
        }
        plan_wait(plan);
    }
    for (int i = 0; i < tree.child_count; i++) {
        enum operand_order order = order_for(tree.children[i].head < team->me);
        if (together)
            combine(plan, reduction, theirs[i], order);
        else
            receive_and_reduce(plan, reduction, team_rank(team, tree.children[i].head), order);
    }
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
    struct team_chain chain = (coll->op->commutes ? chain_of : chain_in_rank_order)(coll->comm, 0);
    struct reduction reduction = {.op = coll->op, .partial = coll->send.first};
    reduce_up(plan, &chain, chain.count, &reduction);
    return reduction.partial;
}

static bool gets_result(const struct collective *coll)
{
    return coll->kind == COLL_ALLREDUCE || coll->rank == coll->root;
}

static struct reduction reduction_of(const struct collective *coll)
{
    struct reduction reduction = {.op = coll->op, .partial = coll->send.first};
    if (gets_result(coll))
        reduction.total = coll->receive.first;
    return reduction;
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

static int rank_of_player(const struct fold *fold, int player)
{
    int member = player < fold->pairs ? 2 * player : player + fold->pairs;
    return team_rank(fold->team, player == player_of(fold, fold->team->root) ? fold->team->root : member);
}

static struct fold fold_of(const struct team *team)
{
    struct fold fold = {.team = team, .players = 1};
    while (fold.players <= team->size / 2)
        fold.players *= 2;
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
    (fold->plays ? plan_send : plan_receive)(plan, result, fold->twin);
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
    const struct team *last = &chain.teams[chain.count - 1];
    bool among_equals = chain.reaches_top && !suits_one_leader(last, coll->bytes);
    struct reduction reduction = reduction_of(coll);
    reduce_up(plan, &chain, chain.count - among_equals, &reduction);
    if (same_place(reduction.partial, reduction.total))
        plan_wait(plan); /* what was sent up is about to be overwritten */
    if (among_equals)
        reduce_by_doubling(plan, last, &reduction);
    spread_down(plan, &chain, chain.count - among_equals, reduction.total);
    deliver(plan, coll);
}

static struct reduction reduction_piece(const struct reduction *whole, MPI_Count first, MPI_Count most)
{
    struct reduction piece = {.op = whole->op, .partial = region_piece(whole->partial, first, most)};
    if (whole->total.type)
        piece.total = region_piece(whole->total, first, most);
    return piece;
}

/* Rabenseifner's algorithm. In round k, players 2^k apart each reduce one half of what they share, until each has the
 * result for 1/n of the vector; then the rounds are undone to collect it. A rank moves twice the vector, whatever n. */
static void reduce_by_halving(struct plan *plan, const struct team *team, struct reduction *whole, bool for_all)
{
    if (team->size == 1)
        return;
    const struct fold folded = fold_of(team), *fold = &folded;
    struct reduction reduction = *whole;
    struct {
        struct region kept, given;
    } halves[sizeof(int) * CHAR_BIT];
    int round = 0;
    fold_in(plan, fold, &reduction);
    if (fold->plays)
        provide_total(plan, &reduction);
    struct region result = whole->partial = whole->total = reduction.total;
    for (; fold->plays && 1 << round < fold->players; round++) {
        bool upper = fold->me >> round & 1;
        MPI_Count half = reduction.partial.count / 2, rest = reduction.partial.count - half;
        struct reduction low = reduction_piece(&reduction, 0, half), high = reduction_piece(&reduction, half, rest);
        struct reduction given = upper ? low : high;
        int partner = rank_of_player(fold, fold->me ^ 1 << round);
        reduction = upper ? high : low;
        plan_send(plan, given.partial, partner);
        receive_and_reduce(plan, &reduction, partner, order_for(upper));
        plan_reduce_on_arrival(plan);
        halves[round].kept = reduction.total;
        halves[round].given = given.total;
    }
    int from_root = fold->me ^ player_of(fold, fold->team->root);
    while (round-- > 0) {
        int partner = rank_of_player(fold, fold->me ^ 1 << round);
        bool hands_over = !for_all && from_root >> round & 1;
        plan_wait(plan);
        if (for_all || hands_over)
            plan_send(plan, halves[round].kept, partner);
        if (hands_over)
            break;
        plan_receive(plan, halves[round].given, partner);
    }
    if (for_all)
        fold_out(plan, fold, result);
    else
        plan_wait(plan); /* the next segment takes over the scratch */
}

/* The vector goes through in segments, so that a result is sent on while it is still in the cache. */
static void halve_in_segments(struct plan *plan, const struct collective *coll, struct team_chain chain, int widest)
{
    struct reduction whole = reduction_of(coll);
    size_t players = (size_t)fold_of(&(struct team){.size = widest}).players;
    size_t pieces = players <= 4 ? players : max_size(4, players / 8);
    if (hierarchy_node_count(coll->comm) > 1) /* a round costs more there than the cache gains */
        pieces = max_size(pieces, 16);
    MPI_Count segment = elements_in(whole.partial, pieces * PIECE_BYTES), first = 0;
    bool is_for_all = coll->kind == COLL_ALLREDUCE;
    int among_equals = is_for_all && chain.reaches_top;
    do {
        size_t scratch_used = plan->scratch_used;
        struct reduction piece = reduction_piece(&whole, first, segment);
        for (int level = 0; level < chain.count; level++)
            reduce_by_halving(plan, &chain.teams[level], &piece, level == chain.count - among_equals);
        if (is_for_all && chain.count > among_equals) {
            plan_wait(plan);
            spread_in_pieces(plan, &chain, chain.count - among_equals, region_piece(whole.total, first, segment));
        }
        plan->scratch_used = scratch_used;
    } while ((first += segment) < whole.partial.count);
    deliver(plan, coll);
}

static int root_of(const struct collective *coll)
{
    return coll->kind == COLL_REDUCE ? coll->root : 0;
}

void reduce_halving(struct plan *plan, const struct collective *coll)
{
    halve_in_segments(plan, coll, chain_of_one_team(coll->comm, root_of(coll)), coll->size);
}

/* Only a node's result crosses the network. */
void reduce_tiered(struct plan *plan, const struct collective *coll)
{
    int nodes = hierarchy_node_count(coll->comm);
    halve_in_segments(plan, coll, chain_of(coll->comm, root_of(coll)), nodes > 4 ? nodes : 4);
}

/* The first rank that a player stands for. */
static int start_of_player(const struct fold *fold, int player)
{
    return team_start(fold->team, player < fold->pairs ? 2 * player : player + fold->pairs);
}

/* Halving that cuts between the players' shares. Neighbours meet first, which keeps the order of the operands and
 * leaves each with the shares of the player whose number is its own backwards, so those two then swap. */
static void halve_into_shares(struct plan *plan, const struct team *team, struct reduction *whole, struct blocks shares)
{
    struct fold fold = fold_of(team);
    fold_in(plan, &fold, whole);
    provide_total(plan, whole);
    struct blocks totals = shares;
    shares.first.at = whole->partial.at;
    totals.first.at = whole->total.at;
    for (int bit = 1, first = 0, count = fold.players / 2; fold.plays && count > 0; bit *= 2, count /= 2) {
        int given = fold.me & bit ? first : first + count, partner = rank_of_player(&fold, fold.me ^ bit);
        first += fold.me & bit ? count : 0;
        int from = start_of_player(&fold, first), to = start_of_player(&fold, first + count);
        struct reduction kept = {whole->op, blocks_range(&shares, from, to), blocks_range(&totals, from, to)};
        plan_send(plan, blocks_range(&shares, start_of_player(&fold, given), start_of_player(&fold, given + count)),
                  partner);
        receive_and_reduce(plan, &kept, partner, order_for(fold.me & bit));
        shares = totals;
        if (count == 1 && first != fold.me) {
            plan_send(plan, kept.total, rank_of_player(&fold, first));
            plan_receive(plan,
                         blocks_range(&totals, start_of_player(&fold, fold.me), start_of_player(&fold, fold.me + 1)),
                         rank_of_player(&fold, first));
        }
    }
    int idle = fold.plays ? team->me ^ 1 : team->me;
    if (fold.twin != MPI_PROC_NULL)
        fold_out(plan, &fold, blocks_range(&totals, team_start(team, idle), team_start(team, idle + 1)));
    plan_wait(plan);
    whole->partial = whole->total;
}

void reduce_into_shares(struct plan *plan, const struct collective *coll, const struct team_chain *chain,
                        struct blocks *shares)
{
    struct reduction whole = {.op = coll->op, .partial = coll->send.first};
    for (int level = 0; level < chain->count - chain->reaches_top; level++)
        reduce_by_halving(plan, &chain->teams[level], &whole, false);
    if (chain->reaches_top && coll->size > 1)
        halve_into_shares(plan, &chain->teams[chain->count - 1], &whole, *shares);
    if (!whole.partial.type)
        whole.partial = plan_scratch_like(plan, coll->send.first);
    shares->first.at = whole.partial.at;
}

/* Each of n pieces goes round the ring once to be reduced and once to be shared. Pieces start at different ranks, so
 * the operation must commute. */
void allreduce_ring(struct plan *plan, const struct collective *coll)
{
    struct team ring = team_of_everyone(coll->comm, 0);
    struct reduction whole = reduction_of(coll);
    int next = team_shifted(&ring, ring.me, 1), previous = team_shifted(&ring, ring.me, -1);
    MPI_Count segment = elements_in(whole.partial, PIECE_BYTES) * ring.size, first = 0;
    do {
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
    } while ((first += segment) < whole.partial.count);
    deliver(plan, coll);
}
