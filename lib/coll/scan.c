/* Inclusive and exclusive scans. What comes from another rank is always the left operand. */
#include "coll/algorithms.h"

static int rank_or_nobody(const struct collective *coll, int64_t rank)
{
    return rank >= 0 && rank < coll->size ? (int)rank : MPI_PROC_NULL;
}

/* Moves each input one rank up, after which an exclusive scan is an inclusive one of all ranks but the first. */
static void shift_inputs(struct plan *plan, const struct collective *coll, struct reduction *reduction)
{
    plan_send(plan, reduction->partial, rank_or_nobody(coll, coll->rank + 1));
    if (coll->rank == 0)
        return;
    struct region shifted = coll->in_place ? plan_scratch_like(plan, reduction->total) : reduction->total;
    plan_receive(plan, shifted, coll->rank - 1);
    plan_wait(plan);
    reduction->partial = shifted;
}

/* After round k a rank has the result of the 2^k ranks that end with it. */
void scan_doubling(struct plan *plan, const struct collective *coll)
{
    struct reduction reduction = {coll->op, coll->send.first, coll->receive.first};
    int first = coll->kind == COLL_EXSCAN, rank = coll->rank;
    if (first)
        shift_inputs(plan, coll, &reduction);
    if (rank < first)
        return;
    for (int64_t distance = 1; distance < coll->size - first; distance *= 2) {
        plan_send(plan, reduction.partial, rank_or_nobody(coll, rank + distance));
        if (rank - distance >= first)
            receive_and_reduce(plan, &reduction, (int)(rank - distance), THEIRS_FIRST);
    }
    plan_copy(plan, reduction.partial, reduction.total);
}

static void scan_piece(struct plan *plan, const struct collective *coll, struct region input, struct region output)
{
    struct reduction reduction = {coll->op, input, output};
    if (coll->rank > 0)
        receive_and_reduce(plan, &reduction, coll->rank - 1, THEIRS_FIRST);
    else
        plan_wait(plan);
    plan_send(plan, reduction.partial, rank_or_nobody(coll, coll->rank + 1));
    plan_copy(plan, reduction.partial, output);
}

/* `onward` is free again once the round that receives the next piece has ended. */
static void exscan_piece(struct plan *plan, const struct collective *coll, struct region input, struct region output)
{
    int next = rank_or_nobody(coll, coll->rank + 1);
    if (coll->rank == 0) {
        plan_wait(plan);
        plan_send(plan, input, next);
        return;
    }
    size_t scratch_used = plan->scratch_used;
    struct region onward =
        plan_scratch_like(plan, region_piece(coll->send.first, 0, elements_in(input, PIECE_BYTES / 4)));
    struct region below = coll->in_place ? plan_scratch_like(plan, output) : output;
    onward.count = input.count;
    plan_receive(plan, below, coll->rank - 1);
    plan_wait(plan);
    if (next != MPI_PROC_NULL) {
        plan_reduce(plan, coll->op, below, input, onward);
        plan_send(plan, onward, next);
    }
    plan_copy(plan, below, output);
    plan->scratch_used = scratch_used;
}

/* Pieces flow up the chain of ranks, each of which receives, reduces and sends the vector once. */
void scan_pipeline(struct plan *plan, const struct collective *coll)
{
    struct region input = coll->send.first;
    MPI_Count piece = elements_in(input, PIECE_BYTES / 4), first = 0;
    do {
        struct region part = region_piece(input, first, piece);
        struct region output = region_slice(coll->receive.first, first, part.count);
        (coll->kind == COLL_SCAN ? scan_piece : exscan_piece)(plan, coll, part, output);
    } while ((first += piece) < input.count);
}
