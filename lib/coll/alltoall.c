/* All-to-all exchanges, and their sparse relatives on a process topology. */
#include "coll/algorithms.h"
#include "fifo/pool.h"

enum { WINDOW_BYTES = STAGE_BYTES - WINDOW * CACHE_LINE };

static struct region block_for(const struct collective *coll, int index)
{
    bool same_for_all = coll->kind == COLL_ALLGATHER || coll->kind == COLL_NEIGHBOR_ALLGATHER;
    return same_for_all ? coll->send.first : block_of(&coll->send, index);
}

/* The v and w forms are often sparse, so their empty blocks are left out. */
static bool travels(const struct collective *coll, struct region block)
{
    return !coll->varies || region_bytes(block) > 0;
}

/* A lane for each pair would take several times the memory, and the caches with it. */
static bool suits_stage(const struct collective *coll, int partner)
{
    int process = address_process(coll->comm->local->addresses[partner]);
    return region_bytes(block_for(coll, partner)) > RING_BODY_LIMIT &&
           process != address_process(coll->comm->local->addresses[coll->rank]) && mate_of(process);
}

static bool needs_stage(const struct collective *coll)
{
    int suited = 0;
    for (int partner = 0; !coll->across && partner < coll->size; partner++) {
        if (region_bytes(block_for(coll, partner)) > WINDOW_BYTES)
            return false;
        suited += suits_stage(coll, partner);
    }
    return suited > 2;
}

static void exchange_with(struct plan *plan, const struct collective *coll, const int partners[], int count)
{
    size_t scratch_used = plan->scratch_used;
    for (int i = 0; i < count; i++) {
        struct region block = block_for(coll, partners[i]);
        if (coll->in_place || (plan->takes_stage && suits_stage(coll, partners[i]))) {
            struct region saved = plan_scratch_bytes(plan, region_bytes(block));
            plan_copy(plan, block, saved);
            block = saved;
        }
        if (travels(coll, block))
            (coll->across ? plan_send_across : plan_send)(plan, block, partners[i]);
    }
    for (int i = 0; i < count; i++) {
        struct region block = block_of(&coll->receive, partners[i]);
        if (travels(coll, block))
            (coll->across ? plan_receive_across : plan_receive)(plan, block, partners[i]);
    }
    plan->scratch_used = scratch_used;
}

/* Ranks a and b meet in turn (a + b) mod n. Both see the same turn, so each may group turns into rounds as it likes:
 * the earliest unfinished turn can always go on. It also serves an intercommunicator's allgather. */
void alltoall_pairwise(struct plan *plan, const struct collective *coll)
{
    int turns = coll->size > coll->peers ? coll->size : coll->peers;
    int partners[WINDOW], count = 0;
    size_t bytes = 0;
    if (needs_stage(coll))
        plan_take_stage(plan);
    for (int turn = 0; turn < turns; turn++) {
        int partner = (turn - coll->rank + turns) % turns;
        if (partner >= coll->peers || (partner == coll->rank && !coll->across))
            continue;
        struct region sent = block_for(coll, partner);
        if (count == WINDOW || bytes + region_bytes(sent) > WINDOW_BYTES) {
            exchange_with(plan, coll, partners, count);
            plan_wait(plan);
            count = 0;
            bytes = 0;
        }
        if (travels(coll, sent) || travels(coll, block_of(&coll->receive, partner)))
            partners[count++] = partner;
        bytes += region_bytes(sent);
    }
    exchange_with(plan, coll, partners, count);
    if (!coll->across)
        plan_copy(plan, block_of(&coll->send, coll->rank), block_of(&coll->receive, coll->rank));
}

/* Copies between the blocks whose number has `bit` set and a message that holds just those. Gives their count. */
static int move_blocks_with_bit(struct plan *plan, const struct blocks *held, const struct blocks *message, int size,
                                int bit, bool outward)
{
    int moved = 0;
    for (int first = bit; first < size; first += 2 * bit) {
        int count = size - first < bit ? size - first : bit;
        struct region here = blocks_range(held, first, first + count),
                      there = blocks_range(message, moved, moved + count);
        plan_copy(plan, outward ? here : there, outward ? there : here);
        moved += count;
    }
    return moved;
}

static struct blocks scratch_blocks(struct plan *plan, int count, size_t bytes)
{
    return (struct blocks){.first = region_slice(plan_scratch_bytes(plan, (size_t)count * bytes), 0, (MPI_Count)bytes)};
}

/* Bruck's algorithm. A block is numbered by how far it has to go, and hops 2^k ranks in round k if that bit of its
 * number is set: log n messages in place of n, for log n / 2 times the bytes. */
void alltoall_bruck(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, 0);
    int size = coll->size, rank = coll->rank;
    struct blocks held = scratch_blocks(plan, size, coll->bytes);
    struct blocks outgoing = scratch_blocks(plan, size / 2, coll->bytes);
    struct blocks incoming = scratch_blocks(plan, size / 2, coll->bytes);
    plan_copy(plan, blocks_range(&coll->send, rank, size), blocks_range(&held, 0, size - rank));
    plan_copy(plan, blocks_range(&coll->send, 0, rank), blocks_range(&held, size - rank, size));
    for (int bit = 1; bit < size; bit *= 2) {
        int count = move_blocks_with_bit(plan, &held, &outgoing, size, bit, true);
        plan_send(plan, blocks_range(&outgoing, 0, count), team_shifted(&everyone, rank, bit));
        plan_receive(plan, blocks_range(&incoming, 0, count), team_shifted(&everyone, rank, -bit));
        plan_wait(plan);
        move_blocks_with_bit(plan, &held, &incoming, size, bit, false);
    }
    for (int distance = 0; distance < size; distance++)
        plan_copy(plan, block_of(&held, distance), block_of(&coll->receive, team_shifted(&everyone, rank, -distance)));
}

/* Block i of `from` goes to the rank `first + i * step`, whose block for us becomes block i of `to`. We are the
 * `own`th. */
static void exchange_along(struct plan *plan, const struct blocks *from, const struct blocks *to, int first, int step,
                           int count, int own)
{
    plan_copy(plan, block_of(from, own), block_of(to, own));
    for (int distance = 1; distance < count; distance++) {
        int after = (own + distance) % count, before = (own + count - distance) % count;
        plan_send(plan, block_of(from, after), first + after * step);
        plan_receive(plan, block_of(to, before), first + before * step);
        if (distance % WINDOW == 0)
            plan_wait(plan);
    }
    plan_wait(plan);
}

static void transpose(struct plan *plan, const struct blocks *from, const struct blocks *to, int rows, int columns)
{
    for (int i = 0; i < rows * columns; i++)
        plan_copy(plan, block_of(from, i), block_of(to, i % columns * rows + i / columns));
}

static struct blocks in_rows_of(struct blocks blocks, int length)
{
    blocks.first.count *= length;
    return blocks;
}

/* The kth rank of a node collects what its mates have for the kth ranks of all nodes, and exchanges it with those. So
 * each byte crosses the network once, in one message for each node instead of one for each rank. */
void alltoall_by_nodes(struct plan *plan, const struct collective *coll)
{
    int mates = hierarchy_ranks_per_node(coll->comm), nodes = coll->size / mates, seat = coll->rank % mates;
    struct blocks out = scratch_blocks(plan, coll->size, coll->bytes),
                  in = scratch_blocks(plan, coll->size, coll->bytes);
    struct blocks for_seats = in_rows_of(out, nodes), from_mates = in_rows_of(in, nodes);
    struct blocks for_nodes = in_rows_of(out, mates), from_nodes = in_rows_of(coll->receive, mates);
    transpose(plan, &coll->send, &out, nodes, mates);
    exchange_along(plan, &for_seats, &from_mates, coll->rank - seat, 1, mates, seat);
    transpose(plan, &in, &out, mates, nodes);
    exchange_along(plan, &for_nodes, &from_nodes, seat, mates, nodes, coll->rank / mates);
}

/* One round. In a periodic dimension of one or two, both neighbours are the same rank, and what it sends downward
 * must arrive as coming from above; so a grid receives each pair in reverse. */
void neighbourhood_direct(struct plan *plan, const struct collective *coll)
{
    const struct neighbours *neighbours = coll->neighbours;
    for (int i = 0; i < neighbours->destination_count; i++)
        plan_send(plan, block_for(coll, i), neighbours->destinations[i]);
    for (int i = 0; i < neighbours->source_count; i++) {
        int source = neighbours->cartesian ? i ^ 1 : i;
        plan_receive(plan, block_of(&coll->receive, source), neighbours->sources[source]);
    }
}
