/* Inclusive and exclusive scans. What comes from another rank is always the left operand. */
#include "coll/algorithms.h"

enum { SCAN_PIECE_BYTES = PIECE_BYTES / 4 };

static int rank_or_nobody(const struct collective *coll, int64_t rank)
{
    return rank >= 0 && rank < coll->size ? (int)rank : MPI_PROC_NULL;
}

/* An inclusive scan of the ranks from `first` on. After round k a rank has the result of the 2^k that end with it. */
static void scan_by_doubling(struct plan *plan, const struct collective *coll, int first, struct region input)
{
    struct reduction reduction = {coll->op, input, coll->receive.first};
    for (int64_t distance = 1; distance < coll->size - first; distance *= 2) {
        plan_send(plan, reduction.partial, rank_or_nobody(coll, coll->rank + distance));
        if (coll->rank - distance >= first)
            receive_and_reduce(plan, &reduction, (int)(coll->rank - distance), THEIRS_FIRST);
    }
    plan_copy(plan, reduction.partial, reduction.total);
}

void scan_doubling(struct plan *plan, const struct collective *coll)
{
    scan_by_doubling(plan, coll, 0, coll->send.first);
}

/* Once each input has moved one rank up, an exclusive scan is an inclusive one of all ranks but the first. */
void exscan_doubling(struct plan *plan, const struct collective *coll)
{
    plan_send(plan, coll->send.first, rank_or_nobody(coll, coll->rank + 1));
    if (coll->rank == 0)
        return;
    struct region shifted = coll->in_place ? plan_scratch_like(plan, coll->receive.first) : coll->receive.first;
    plan_receive(plan, shifted, coll->rank - 1);
    plan_wait(plan);
    scan_by_doubling(plan, coll, 1, shifted);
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
        plan_scratch_like(plan, region_piece(coll->send.first, 0, elements_in(input, SCAN_PIECE_BYTES)));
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

typedef void piece_scanner(struct plan *plan, const struct collective *coll, struct region input, struct region output);

/* Pieces flow up the chain of ranks, each of which receives, reduces and sends the vector once. */
static void scan_in_pieces(struct plan *plan, const struct collective *coll, piece_scanner *scan)
{
    struct region input = coll->send.first;
    MPI_Count length = elements_in(input, SCAN_PIECE_BYTES);
    for (MPI_Count first = 0; has_piece_at(input, first); first += length) {
        struct region piece = region_piece(input, first, length);
        scan(plan, coll, piece, region_slice(coll->receive.first, first, piece.count));
    }
}

void scan_pipeline(struct plan *plan, const struct collective *coll)
{
    scan_in_pieces(plan, coll, scan_piece);
}

void exscan_pipeline(struct plan *plan, const struct collective *coll)
{
    scan_in_pieces(plan, coll, exscan_piece);
}
