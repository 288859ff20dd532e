/* Algorithms for ranks that share memory. Every rank takes what it needs straight from the buffer of the rank that has
 * it, all in one round: nothing is passed on, so ranks that share cores need few turns on them. */
#include "coll/algorithms.h"

#include "base/memory.h"

static int rank_after(const struct collective *coll, int distance)
{
    return (coll->rank + distance) % coll->size;
}

void bcast_direct(struct plan *plan, const struct collective *coll)
{
    if (coll->rank != coll->root)
        plan_receive(plan, coll->receive.first, coll->root);
    for (int distance = 1; coll->rank == coll->root && distance < coll->size; distance++)
        plan_send(plan, coll->receive.first, rank_after(coll, distance));
}

/* The root, or all if that is MPI_PROC_NULL, get each rank's block, which is `own` here. */
static void collect(struct plan *plan, const struct collective *coll, struct region own, const struct blocks *all,
                    int root)
{
    for (int distance = 1; distance < coll->size; distance++)
        if (root == MPI_PROC_NULL || root == rank_after(coll, distance))
            plan_send(plan, own, rank_after(coll, distance));
    for (int distance = coll->size - 1; distance > 0 && (root == MPI_PROC_NULL || root == coll->rank); distance--)
        plan_receive(plan, block_of(all, rank_after(coll, distance)), rank_after(coll, distance));
}

void allgather_direct(struct plan *plan, const struct collective *coll)
{
    collect(plan, coll, coll->send.first, &coll->receive, MPI_PROC_NULL);
    plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
}

/* Reduces this rank's block of every rank's `shares`, in rank order, and gives the place of the result. That is
 * `result`, unless its type is NULL. */
static struct region reduce_own_share(struct plan *plan, const struct collective *coll, const struct blocks *shares,
                                      struct region result)
{
    struct region own = block_of(shares, coll->rank), *operands = allocate_zeroed((size_t)coll->size, sizeof own);
    for (int distance = 1; distance < coll->size; distance++)
        plan_send(plan, block_of(shares, rank_after(coll, distance)), rank_after(coll, distance));
    for (int rank = 0; rank < coll->size; rank++) {
        operands[rank] = rank == coll->rank ? own : plan_scratch_like(plan, own);
        plan_receive(plan, operands[rank], rank == coll->rank ? MPI_PROC_NULL : rank);
    }
    plan_wait(plan);
    struct region partial = operands[coll->size - 1],
                  sum = coll->rank == coll->size - 1 ? plan_scratch_like(plan, own) : partial;
    for (int rank = coll->size - 2; rank >= 0; rank--) {
        bool is_last = rank == 0 && result.type && !coll->in_place;
        plan_reduce(plan, coll->op, operands[rank], partial, is_last ? result : sum);
        partial = is_last ? result : sum;
    }
    if (result.type)
        plan_copy(plan, partial, result);
    free(operands);
    return result.type ? result : partial;
}

/* Long vectors go through in segments, whose operands stay in a core's own cache. */
void reduce_direct(struct plan *plan, const struct collective *coll)
{
    bool gets_result = coll->kind == COLL_ALLREDUCE || coll->rank == coll->root;
    MPI_Count segment = elements_in(coll->send.first, 4 * (size_t)PIECE_BYTES), first = 0;
    do {
        size_t scratch_used = plan->scratch_used;
        struct blocks inputs = blocks_split(region_piece(coll->send.first, first, segment), coll->size),
                      totals = {.starts = inputs.starts};
        if (gets_result)
            totals.first = region_piece(coll->receive.first, first, segment);
        struct region own =
            reduce_own_share(plan, coll, &inputs, gets_result ? block_of(&totals, coll->rank) : (struct region){0});
        collect(plan, coll, own, &totals, coll->kind == COLL_ALLREDUCE ? MPI_PROC_NULL : coll->root);
        if (!gets_result) /* its result lies in the scratch */
            plan_wait(plan);
        plan->scratch_used = scratch_used;
        free(inputs.starts);
    } while ((first += segment) < coll->send.first.count);
}

void reduce_scatter_direct(struct plan *plan, const struct collective *coll)
{
    MPI_Count count = coll->receive.first.count, segment = elements_in(coll->send.first, PIECE_BYTES / 2), first = 0;
    do {
        size_t scratch_used = plan->scratch_used;
        struct region result = region_piece(coll->receive.first, first, segment);
        struct blocks shares = {.first = region_slice(coll->send.first, first, result.count), .stride = count};
        reduce_own_share(plan, coll, &shares, result);
        plan->scratch_used = scratch_used;
    } while ((first += segment) < count);
}
