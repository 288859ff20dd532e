/* Algorithms for a team that shares memory: all ranks of a small node, or those of one cache in a larger job.
 *
 * Every rank takes what it needs straight from the buffer of the rank that has
 * it, all in one round: nothing is passed on, so ranks that share cores need few turns on them.
 * Processes cannot reach each other's buffers as cheaply, so there a rank first copies what it gives onto its stage. */
#include "coll/algorithms.h"

#include "base/memory.h"
#include "fifo/pool.h"
#include "transfer/choice.h"

enum { STAGED_PIECE = STAGE_BYTES / 2, STAGED_BCAST = 16 * KIB };

/* What the parts of a direct reduction share. */
struct direct {
    const struct team *team;
    struct op *op;
    bool in_place;
    bool is_staged;
};

static int process_of(const struct plan *plan, const struct team *team, int member)
{
    return address_process(plan->comm->local->addresses[team_rank(team, member)]);
}

static bool spans_processes(const struct plan *plan, const struct team *team)
{
    for (int member = 1; member < team->size; member++)
        if (process_of(plan, team, member) != process_of(plan, team, 0))
            return true;
    return false;
}

/* Whether this rank shows the others a copy of `data`. What fits one packet gains nothing, and a type with gaps may not
 * fit the stage. */
static bool goes_on_stage(const struct plan *plan, const struct team *team, struct region data, bool pays)
{
    bool is_possible = team->on_one_node && team->size <= FLAT_LIMIT && data.type->contiguous &&
                       region_bytes(data) > RING_BODY_LIMIT && spans_processes(plan, team);
    return is_possible && ways_choose_staging(region_bytes(data), pays);
}

/* Where the others read `data`. */
static struct region shown(struct plan *plan, struct region data, bool is_staged)
{
    if (!is_staged)
        return data;
    struct region copy = plan_stage_like(plan, data);
    plan_copy(plan, data, copy);
    return copy;
}

static void send_to_all(struct plan *plan, const struct team *team, struct region data)
{
    for (int distance = 1; distance < team->size; distance++)
        plan_send(plan, data, team_rank(team, team_shifted(team, team->me, distance)));
}

static void receive_from_all(struct plan *plan, const struct team *team, const struct blocks *blocks)
{
    for (int distance = 1; distance < team->size; distance++) {
        int source = team_shifted(team, team->me, -distance);
        plan_receive(plan, block_of(blocks, source), team_rank(team, source));
    }
}

void spread_directly(struct plan *plan, const struct team *team, struct region data)
{
    if (team->me != team->root) {
        plan_receive(plan, data, team->root_rank);
        plan_wait(plan);
        return;
    }
    bool is_staged =
        region_bytes(data) <= STAGED_PIECE && goes_on_stage(plan, team, data, region_bytes(data) > STAGED_BCAST);
    plan->stage_used = 0;
    send_to_all(plan, team, shown(plan, region_simplified(data), is_staged));
}

/* The root fills one half of the stage while the other is being read. */
static void bcast_in_pieces(struct plan *plan, const struct collective *coll, const struct team *everyone)
{
    struct region bytes = broadcast_as_bytes(plan, coll);
    bool is_root = coll->rank == coll->root;
    bool is_staged = is_root && goes_on_stage(plan, everyone, coll->receive.first, true);
    for (MPI_Count first = 0; first < bytes.count; first += STAGED_PIECE) {
        plan->stage_used = (size_t)first % STAGE_BYTES;
        struct region piece = shown(plan, region_piece(bytes, first, STAGED_PIECE), is_staged);
        plan_wait(plan);
        if (is_root)
            send_to_all(plan, everyone, piece);
        else
            plan_receive(plan, piece, coll->root);
    }
    broadcast_from_bytes(plan, coll, bytes);
}

void bcast_direct(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    if (spans_processes(plan, &everyone) && coll->bytes > STAGED_BCAST)
        bcast_in_pieces(plan, coll, &everyone);
    else
        spread_directly(plan, &everyone, coll->receive.first);
}

void allgather_direct(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    struct region own = region_simplified(coll->send.first);
    bool is_staged =
        region_bytes(own) <= STAGE_BYTES - CACHE_LINE && goes_on_stage(plan, &everyone, own, coll->size > 2);
    send_to_all(plan, &everyone, shown(plan, own, is_staged));
    receive_from_all(plan, &everyone, &coll->receive);
    plan_copy(plan, coll->send.first, block_of(&coll->receive, coll->rank));
}

static void send_shares(struct plan *plan, const struct direct *direct, const struct blocks *shares)
{
    const struct team *team = direct->team;
    for (int distance = 1; distance < team->size; distance++) {
        int owner = team_shifted(team, team->me, distance);
        plan_send(plan, shown(plan, block_of(shares, owner), direct->is_staged), team_rank(team, owner));
    }
}

/* The others may read the outcome there. */
static struct region room_for_sum(struct plan *plan, const struct direct *direct, struct region own)
{
    return direct->is_staged ? plan_stage_like(plan, own) : plan_scratch_like(plan, own);
}

/* Operands are reduced from the last member's down, into `sum`. That of member 0 ends it, and may write straight to
 * `result`, unless the input lies there. */
static struct region place_of_sum(const struct direct *direct, int member, struct region sum, struct region result)
{
    if (member == 0 && region_exists(result) && !direct->in_place)
        return result;
    return sum;
}

/* All operands come in one round, each into scratch of its own. */
static struct region reduce_short_share(struct plan *plan, const struct direct *direct, const struct blocks *shares,
                                        struct region result)
{
    const struct team *team = direct->team;
    if (direct->is_staged)
        plan_wait(plan); /* the others may still be reading the last segment there */
    send_shares(plan, direct, shares);

    struct region own = block_of(shares, team->me);
    struct region *operands = allocate_zeroed((size_t)team->size, sizeof *operands);
    for (int member = 0; member < team->size; member++) {
        if (member == team->me) {
            operands[member] = own;
        } else {
            operands[member] = plan_scratch_like(plan, own);
            plan_receive(plan, operands[member], team_rank(team, member));
        }
    }
    plan_wait(plan);

    struct region sum = room_for_sum(plan, direct, own);
    struct region partial = operands[team->size - 1];
    for (int member = team->size - 2; member >= 0; member--) {
        struct region next = place_of_sum(direct, member, sum, result);
        plan_reduce(plan, direct->op, operands[member], partial, next);
        partial = next;
    }
    free(operands);
    return partial;
}

/* Operands come one by one, each reduced from where its sender has it. The others take ours in their own time. */
static struct region reduce_long_share(struct plan *plan, const struct direct *direct, const struct blocks *shares,
                                       struct region result)
{
    const struct team *team = direct->team;
    plan_wait(plan);
    send_shares(plan, direct, shares);
    plan_leave_sends(plan);
    plan_wait(plan);

    struct region own = block_of(shares, team->me);
    struct region sum = room_for_sum(plan, direct, own);
    struct region landing = plan_scratch_like(plan, own);
    struct region partial = own;
    int last = team->size - 1;
    if (team->me != last) {
        plan_receive(plan, sum, team_rank(team, last));
        plan_wait(plan);
        partial = sum;
    }
    for (int member = last - 1; member >= 0; member--) {
        struct region next = place_of_sum(direct, member, sum, result);
        if (member == team->me) {
            plan_reduce(plan, direct->op, own, partial, next);
        } else {
            plan_receive(plan, landing, team_rank(team, member));
            plan_wait(plan);
            plan_reduce(plan, direct->op, landing, partial, next);
            plan_reduce_on_arrival(plan);
        }
        partial = next;
    }

    plan_rejoin_sends(plan);
    if (direct->in_place && !direct->is_staged)
        plan_wait(plan); /* the result may replace what was sent */
    return partial;
}

/* Reduces this rank's block of every member's `shares`, in their order, and gives the place of the outcome. That is
 * `result`, if it exists. */
static struct region reduce_own_share(struct plan *plan, const struct direct *direct, const struct blocks *shares,
                                      struct region result)
{
    plan->stage_used = 0;
    struct region reduced;
    if (region_bytes(block_of(shares, direct->team->me)) > RING_BODY_LIMIT)
        reduced = reduce_long_share(plan, direct, shares, result);
    else
        reduced = reduce_short_share(plan, direct, shares, result);
    if (!region_exists(result))
        return reduced;
    plan_copy(plan, reduced, result);
    return result;
}

/* `totals` exist only on a rank that gets the result. */
typedef void segment_reducer(struct plan *plan, const struct direct *direct, const struct blocks *inputs,
                             const struct blocks *totals);

static void reduce_segment_for_root(struct plan *plan, const struct direct *direct, const struct blocks *inputs,
                                    const struct blocks *totals)
{
    const struct team *team = direct->team;
    if (team->me == team->root) {
        reduce_own_share(plan, direct, inputs, block_of(totals, team->me));
        receive_from_all(plan, team, totals);
    } else {
        plan_send(plan, reduce_own_share(plan, direct, inputs, no_region()), team->root_rank);
        plan_wait(plan); /* the next segment takes over the scratch */
    }
}

static void reduce_segment_for_all(struct plan *plan, const struct direct *direct, const struct blocks *inputs,
                                   const struct blocks *totals)
{
    struct region result = block_of(totals, direct->team->me);
    /* On the stage the others read it with no copy. */
    struct region reduced = reduce_own_share(plan, direct, inputs, direct->is_staged ? no_region() : result);
    send_to_all(plan, direct->team, reduced);
    receive_from_all(plan, direct->team, totals);
    plan_copy(plan, reduced, result);
}

/* Long vectors go through in segments, whose operands stay in a core's own cache. */
static void reduce_in_segments(struct plan *plan, const struct team *team, struct reduction whole,
                               segment_reducer *reduce_segment)
{
    struct region input = whole.partial;
    MPI_Count segment = elements_in(input, STAGED_PIECE);
    struct region share = region_slice(input, 0, input.count / team->size);
    struct direct direct = {
        .team = team,
        .op = whole.op,
        .in_place = region_exists(whole.total) && same_place(input, whole.total),
        .is_staged = segment >= 4 * (MPI_Count)team->size && goes_on_stage(plan, team, share, true),
    };
    for (MPI_Count first = 0; has_piece_at(input, first); first += segment) {
        size_t scratch_used = plan->scratch_used;
        struct blocks inputs = blocks_split(region_piece(input, first, segment), team->size);
        struct blocks totals = {.starts = inputs.starts};
        if (region_exists(whole.total))
            totals.first = region_piece(whole.total, first, segment);
        reduce_segment(plan, &direct, &inputs, &totals);
        plan->scratch_used = scratch_used;
        free(inputs.starts);
    }
}

void reduce_directly(struct plan *plan, const struct team *team, struct reduction whole)
{
    reduce_in_segments(plan, team, whole, reduce_segment_for_root);
    plan_wait(plan);
}

void reduce_direct(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    reduce_directly(plan, &everyone, reduction_of(coll));
}

void allreduce_direct(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    reduce_in_segments(plan, &everyone, reduction_of(coll), reduce_segment_for_all);
}

void reduce_scatter_direct(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    struct region output = coll->receive.first;
    MPI_Count segment = elements_in(coll->send.first, STAGED_PIECE / (size_t)coll->size);
    struct direct direct = {
        .team = &everyone,
        .op = coll->op,
        .in_place = coll->in_place,
        .is_staged = segment > 1 && goes_on_stage(plan, &everyone, output, true),
    };
    for (MPI_Count first = 0; has_piece_at(output, first); first += segment) {
        size_t scratch_used = plan->scratch_used;
        struct region result = region_piece(output, first, segment);
        struct blocks shares = {.first = region_slice(coll->send.first, first, result.count), .stride = output.count};
        reduce_own_share(plan, &direct, &shares, result);
        plan->scratch_used = scratch_used;
    }
}
