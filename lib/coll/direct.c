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
    const address_t *addresses = coll->comm->local->addresses;
    for (int rank = 1; rank < coll->size; rank++)
        if (address_process(addresses[rank]) != address_process(addresses[0]))
            return true;
    return false;
}

/* What fits one packet gains nothing, and a type with gaps may not fit the stage. */
static bool stage_pays_for(const struct collective *coll, struct region share)
{
    return share.type->contiguous && region_bytes(share) > RING_BODY_LIMIT && coll->size <= FLAT_LIMIT &&
           spans_processes(coll);
}

/* Where the others read `data`: in a copy on the stage if the plan has taken that, and else where it lies. */
static struct region shown(struct plan *plan, struct region data)
{
    if (!plan->takes_stage)
        return data;
    struct region copy = plan_scratch_like(plan, data);
    plan_copy(plan, data, copy);
    return copy;
}

static void send_to_all(struct plan *plan, const struct collective *coll, struct region data)
{
    for (int distance = 1; distance < coll->size; distance++)
        plan_send(plan, data, rank_after(coll, distance));
}

static void receive_from_all(struct plan *plan, const struct collective *coll, const struct blocks *blocks)
{
    for (int distance = coll->size - 1; distance > 0; distance--) {
        int source = rank_after(coll, distance);
        plan_receive(plan, block_of(blocks, source), source);
    }
}

static void spread_from_root(struct plan *plan, const struct collective *coll, struct region data)
{
    if (coll->rank == coll->root)
        send_to_all(plan, coll, data);
    else
        plan_receive(plan, data, coll->root);
}

/* The root fills one half of the stage while the other is being read. */
static void bcast_in_pieces(struct plan *plan, const struct collective *coll)
{
    struct region bytes = broadcast_as_bytes(plan, coll);
    if (coll->rank == coll->root && coll->receive.first.type->contiguous && stage_pays_for(coll, bytes))
        plan_take_stage(plan);
    for (MPI_Count first = 0; first < bytes.count; first += STAGED_PIECE) {
        if (plan->takes_stage)
            plan->scratch_used = (size_t)first % STAGE_BYTES;
        struct region piece = shown(plan, region_piece(bytes, first, STAGED_PIECE));
        plan_wait(plan);
        spread_from_root(plan, coll, piece);
    }
    broadcast_from_bytes(plan, coll, bytes);
}

void bcast_direct(struct plan *plan, const struct collective *coll)
{
    if (spans_processes(coll) && coll->bytes > STAGED_BCAST)
        bcast_in_pieces(plan, coll);
    else
        spread_from_root(plan, coll, coll->receive.first);
}

void allgather_direct(struct plan *plan, const struct collective *coll)
{
    struct region own = region_simplified(coll->send.first);
    if (coll->size > 2 && region_bytes(own) <= STAGE_BYTES - CACHE_LINE && stage_pays_for(coll, own))
        plan_take_stage(plan);
    send_to_all(plan, coll, shown(plan, own));
    receive_from_all(plan, coll, &coll->receive);
    plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
}

static void send_shares(struct plan *plan, const struct collective *coll, const struct blocks *shares)
{
    for (int distance = 1; distance < coll->size; distance++) {
        int owner = rank_after(coll, distance);
        plan_send(plan, shown(plan, block_of(shares, owner)), owner);
    }
}

/* Operands are reduced from the last rank's down, into `sum`. That of rank 0 ends it, and may write straight to
 * `result`, unless the input lies there. */
static struct region place_of_sum(const struct collective *coll, int rank, struct region sum, struct region result)
{
    if (rank == 0 && region_exists(result) && !coll->in_place)
        return result;
    return sum;
}

/* All operands come in one round, each into scratch of its own. */
static struct region reduce_short_share(struct plan *plan, const struct collective *coll, const struct blocks *shares,
                                        struct region result)
{
    if (plan->takes_stage)
        plan_wait(plan); /* the others may still be reading the last segment there */
    send_shares(plan, coll, shares);

    struct region own = block_of(shares, coll->rank);
    struct region *operands = allocate_zeroed((size_t)coll->size, sizeof *operands);
    for (int rank = 0; rank < coll->size; rank++) {
        if (rank == coll->rank) {
            operands[rank] = own;
        } else {
            operands[rank] = plan_scratch_like(plan, own);
            plan_receive(plan, operands[rank], rank);
        }
    }
    plan_wait(plan);

    struct region sum = plan_scratch_like(plan, own);
    struct region partial = operands[coll->size - 1];
    for (int rank = coll->size - 2; rank >= 0; rank--) {
        struct region next = place_of_sum(coll, rank, sum, result);
        plan_reduce(plan, coll->op, operands[rank], partial, next);
        partial = next;
    }
    free(operands);
    return partial;
}

/* Operands come one by one, and each is reduced from where its sender has it. The others take ours in their own time.
 */
static struct region reduce_long_share(struct plan *plan, const struct collective *coll, const struct blocks *shares,
                                       struct region result)
{
    plan_wait(plan);
    send_shares(plan, coll, shares);
    plan_leave_sends(plan);
    plan_wait(plan);

    struct region own = block_of(shares, coll->rank);
    struct region sum = plan_scratch_like(plan, own);
    struct region landing = plan_scratch_like(plan, own);
    struct region partial = own;
    int last = coll->size - 1;
    if (coll->rank != last) {
        plan_receive(plan, sum, last);
        plan_wait(plan);
        partial = sum;
    }
    for (int rank = last - 1; rank >= 0; rank--) {
        struct region next = place_of_sum(coll, rank, sum, result);
        if (rank == coll->rank) {
            plan_reduce(plan, coll->op, own, partial, next);
        } else {
            plan_receive(plan, landing, rank);
            plan_wait(plan);
            plan_reduce(plan, coll->op, landing, partial, next);
            plan_reduce_on_arrival(plan);
        }
        partial = next;
    }

    plan_rejoin_sends(plan);
    if (coll->in_place && !plan->takes_stage)
        plan_wait(plan); /* the result may replace what was sent */
    return partial;
}

/* Reduces this rank's block of every rank's `shares`, in rank order, and gives the place of the outcome. That is
 * `result`, if it exists. */
static struct region reduce_own_share(struct plan *plan, const struct collective *coll, const struct blocks *shares,
                                      struct region result)
{
    struct region reduced;
    if (region_bytes(block_of(shares, coll->rank)) > RING_BODY_LIMIT)
        reduced = reduce_long_share(plan, coll, shares, result);
    else
        reduced = reduce_short_share(plan, coll, shares, result);
    if (!region_exists(result))
        return reduced;
    plan_copy(plan, reduced, result);
    return result;
}

/* `totals` exist only on a rank that gets the result. */
typedef void segment_reducer(struct plan *plan, const struct collective *coll, const struct blocks *inputs,
                             const struct blocks *totals);

static void reduce_segment_for_root(struct plan *plan, const struct collective *coll, const struct blocks *inputs,
                                    const struct blocks *totals)
{
    if (coll->rank == coll->root) {
        reduce_own_share(plan, coll, inputs, block_of(totals, coll->rank));
        receive_from_all(plan, coll, totals);
    } else {
        plan_send(plan, reduce_own_share(plan, coll, inputs, no_region()), coll->root);
        plan_wait(plan); /* the next segment takes over the scratch */
    }
}

static void reduce_segment_for_all(struct plan *plan, const struct collective *coll, const struct blocks *inputs,
                                   const struct blocks *totals)
{
    struct region result = block_of(totals, coll->rank);
    /* On the stage the others read it with no copy. */
    struct region reduced = reduce_own_share(plan, coll, inputs, plan->takes_stage ? no_region() : result);
    send_to_all(plan, coll, reduced);
    receive_from_all(plan, coll, totals);
    plan_copy(plan, reduced, result);
}

/* Long vectors go through in segments, whose operands stay in a core's own cache. */
static void reduce_in_segments(struct plan *plan, const struct collective *coll, segment_reducer *reduce_segment)
{
    struct region input = coll->send.first;
    MPI_Count segment = elements_in(input, STAGED_PIECE);
    struct region share = region_slice(input, 0, input.count / coll->size);
    if (segment >= 4 * (MPI_Count)coll->size && stage_pays_for(coll, share))
        plan_take_stage(plan);
    for (MPI_Count first = 0; has_piece_at(input, first); first += segment) {
        size_t scratch_used = plan->scratch_used;
        struct blocks inputs = blocks_split(region_piece(input, first, segment), coll->size);
        struct blocks totals = {.first = region_piece(coll->receive.first, first, segment), .starts = inputs.starts};
        reduce_segment(plan, coll, &inputs, &totals);
        plan->scratch_used = scratch_used;
        free(inputs.starts);
    }
}

void reduce_direct(struct plan *plan, const struct collective *coll)
{
    reduce_in_segments(plan, coll, reduce_segment_for_root);
}

void allreduce_direct(struct plan *plan, const struct collective *coll)
{
    reduce_in_segments(plan, coll, reduce_segment_for_all);
}

void reduce_scatter_direct(struct plan *plan, const struct collective *coll)
{
    struct region output = coll->receive.first;
    MPI_Count segment = elements_in(coll->send.first, STAGED_PIECE / (size_t)coll->size);
    if (segment > 1 && stage_pays_for(coll, output))
        plan_take_stage(plan);
    for (MPI_Count first = 0; has_piece_at(output, first); first += segment) {
        size_t scratch_used = plan->scratch_used;
        struct region result = region_piece(output, first, segment);
        struct blocks shares = {.first = region_slice(coll->send.first, first, result.count), .stride = output.count};
        reduce_own_share(plan, coll, &shares, result);
        plan->scratch_used = scratch_used;
    }
}
