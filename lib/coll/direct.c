/* Algorithms for ranks that share memory. Every rank takes what it needs straight from the buffer of the rank that has
 * it, all in one round: nothing is passed on, so ranks that share cores need few turns on them.
 * Processes cannot reach each other's buffers as cheaply, so there a rank first copies what it gives onto its stage. */
#include "coll/algorithms.h"

#include "base/memory.h"
#include "fifo/pool.h"

enum { STAGED_PIECE = STAGE_BYTES / 2, STAGED_BCAST = 16 * KIB };

static int rank_after(const struct collective *coll, int distance)
{
    return (coll->rank + distance) % coll->size;
}

static bool spans_processes(const struct collective *coll)
{
    for (int rank = 1; rank < coll->size; rank++)
        if (address_process(coll->comm->local->addresses[rank]) != address_process(coll->comm->local->addresses[0]))
            return true;
    return false;
}

/* What fits one packet gains nothing, and a type with gaps may not fit the stage. */
static bool take_stage_for(struct plan *plan, const struct collective *coll, struct region share)
{
    bool pays = share.type->contiguous && region_bytes(share) > RING_BODY_LIMIT && coll->size <= FLAT_LIMIT &&
                spans_processes(coll);
    if (pays)
        plan_take_stage(plan);
    return pays;
}

static struct region staged(struct plan *plan, struct region data)
{
    struct region copy = plan_scratch_like(plan, data);
    plan_copy(plan, data, copy);
    return copy;
}

/* The root fills one part of the stage while the other is being read. */
void bcast_direct(struct plan *plan, const struct collective *coll)
{
    bool is_root = coll->rank == coll->root, is_cut = spans_processes(coll) && coll->bytes > STAGED_BCAST;
    struct region data = is_cut ? broadcast_as_bytes(plan, coll) : coll->receive.first;
    bool stages = is_cut && is_root && coll->receive.first.type->contiguous && take_stage_for(plan, coll, data);
    MPI_Count piece = is_cut ? STAGED_PIECE : data.count, first = 0;
    do {
        struct region part = region_piece(data, first, piece);
        if (stages) {
            plan->scratch_used = (size_t)(first % (2 * piece));
            part = staged(plan, part);
        }
        plan_wait(plan);
        plan_receive(plan, part, is_root ? MPI_PROC_NULL : coll->root);
        for (int distance = 1; is_root && distance < coll->size; distance++)
            plan_send(plan, part, rank_after(coll, distance));
    } while ((first += piece) < data.count);
    if (is_cut)
        broadcast_from_bytes(plan, coll, data);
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
    struct region own = coll->send.first;
    if (coll->size > 2 && region_bytes(own) <= STAGE_BYTES - CACHE_LINE &&
        take_stage_for(plan, coll, region_simplified(own)))
        own = staged(plan, region_simplified(own));
    collect(plan, coll, own, &coll->receive, MPI_PROC_NULL);
    plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
}

/* Reduces this rank's block of every rank's `shares`, in rank order, and gives the place of the result. That is
 * `result`, unless its type is NULL. */
static struct region reduce_own_share(struct plan *plan, const struct collective *coll, const struct blocks *shares,
                                      struct region result, bool stages)
{
    struct region own = block_of(shares, coll->rank), *operands = allocate_zeroed((size_t)coll->size, sizeof own);
    bool one_by_one = region_bytes(own) > RING_BODY_LIMIT; /* each is then reduced from where its sender has it */
    if (one_by_one || stages)
        plan_wait(plan);
    for (int distance = 1; distance < coll->size; distance++) {
        struct region share = block_of(shares, rank_after(coll, distance));
        plan_send(plan, stages ? staged(plan, share) : share, rank_after(coll, distance));
    }
    if (one_by_one)
        plan_leave_sends(plan);
    for (int rank = 0; !one_by_one && rank < coll->size; rank++) {
        operands[rank] = rank == coll->rank ? own : plan_scratch_like(plan, own);
        plan_receive(plan, operands[rank], rank == coll->rank ? MPI_PROC_NULL : rank);
    }
    plan_wait(plan);
    struct region sum = plan_scratch_like(plan, own), landing = one_by_one ? plan_scratch_like(plan, own) : sum,
                  partial = own;
    for (int rank = coll->size - 1; rank >= 0; rank--) {
        bool is_first = rank == coll->size - 1, arrives = one_by_one && rank != coll->rank;
        struct region operand = arrives ? (is_first ? sum : landing) : one_by_one ? own : operands[rank];
        struct region to = is_first ? operand : rank == 0 && result.type && !coll->in_place ? result : sum;
        plan_receive(plan, operand, arrives ? rank : MPI_PROC_NULL);
        plan_wait(plan);
        if (!is_first)
            plan_reduce(plan, coll->op, operand, partial, to);
        if (!is_first && arrives)
            plan_reduce_on_arrival(plan);
        partial = to;
    }
    if (one_by_one)
        plan_rejoin_sends(plan);
    if (one_by_one && coll->in_place && !stages) /* the result may replace what was sent */
        plan_wait(plan);
    if (result.type)
        plan_copy(plan, partial, result);
    free(operands);
    return result.type ? result : partial;
}

/* Long vectors go through in segments, whose operands stay in a core's own cache. */
void reduce_direct(struct plan *plan, const struct collective *coll)
{
    bool is_for_all = coll->kind == COLL_ALLREDUCE, gets_result = is_for_all || coll->rank == coll->root;
    MPI_Count segment = elements_in(coll->send.first, STAGED_PIECE), first = 0;
    bool stages = segment >= 4 * (MPI_Count)coll->size &&
                  take_stage_for(plan, coll, region_slice(coll->send.first, 0, coll->send.first.count / coll->size));
    do {
        size_t scratch_used = plan->scratch_used;
        struct blocks inputs = blocks_split(region_piece(coll->send.first, first, segment), coll->size),
                      totals = {.starts = inputs.starts};
        struct region result = {0};
        if (gets_result) {
            totals.first = region_piece(coll->receive.first, first, segment);
            result = block_of(&totals, coll->rank);
        }
        struct region own =
            reduce_own_share(plan, coll, &inputs, stages && is_for_all ? (struct region){0} : result, stages);
        collect(plan, coll, own, &totals, is_for_all ? MPI_PROC_NULL : coll->root);
        if (gets_result)
            plan_copy(plan, own, result);
        else /* its result lies in the scratch */
            plan_wait(plan);
        plan->scratch_used = scratch_used;
        free(inputs.starts);
    } while ((first += segment) < coll->send.first.count);
}

void reduce_scatter_direct(struct plan *plan, const struct collective *coll)
{
    MPI_Count count = coll->receive.first.count,
              segment = elements_in(coll->send.first, STAGED_PIECE / (size_t)coll->size), first = 0;
    bool stages = segment > 1 && take_stage_for(plan, coll, coll->receive.first);
    do {
        size_t scratch_used = plan->scratch_used;
        struct region result = region_piece(coll->receive.first, first, segment);
        struct blocks shares = {.first = region_slice(coll->send.first, first, result.count), .stride = count};
        reduce_own_share(plan, coll, &shares, result, stages);
        plan->scratch_used = scratch_used;
    } while ((first += segment) < count);
}
