/* All-to-all exchanges, and their sparse relatives on a process topology. */
#include "coll/algorithms.h"
#include "fifo/pool.h"
#include "transfer/choice.h"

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
    if (coll->across)
        return false;
    int suited = 0;
    size_t largest = 0;
    for (int partner = 0; partner < coll->size; partner++) {
        largest = max_size(largest, region_bytes(block_for(coll, partner)));
        if (suits_stage(coll, partner))
            suited++;
    }
    return suited > 0 && largest <= WINDOW_BYTES && ways_choose_staging(largest, suited > 2);
}

/* What is sent for a block: a copy on the stage, a copy that MPI_IN_PLACE needs, or the block itself. */
static struct region outgoing_block(struct plan *plan, const struct collective *coll, int partner, bool is_staged)
{
    struct region block = block_for(coll, partner);
    struct region bytes = region_of_buffer(buffer_of_bytes(NULL, region_bytes(block)), AREA_ABSOLUTE);
    struct region copy;
    if (is_staged && suits_stage(coll, partner))
        copy = plan_stage_like(plan, bytes);
    else if (coll->in_place)
        copy = plan_scratch_like(plan, bytes);
    else
        return block;
    plan_copy(plan, block, copy);
    return copy;
}

static void exchange_with(struct plan *plan, const struct collective *coll, const int partners[], int count,
                          bool is_staged)
{
    size_t scratch_used = plan->scratch_used;
    for (int i = 0; i < count; i++) {
        struct region block = outgoing_block(plan, coll, partners[i], is_staged);
        if (travels(coll, block))
            send_to_peer(plan, coll, block, partners[i]);
    }
    for (int i = 0; i < count; i++) {
        struct region block = block_of(&coll->receive, partners[i]);
        if (travels(coll, block))
            receive_from_peer(plan, coll, block, partners[i]);
    }
    plan->scratch_used = scratch_used;
    plan->stage_used = 0;
}

/* Ranks a and b meet in turn (a + b) mod n. Both see the same turn, so each may group turns into rounds as it likes:
 * the earliest unfinished turn can always go on. It also serves an intercommunicator's allgather. */
void alltoall_pairwise(struct plan *plan, const struct collective *coll)
{
    int turns = coll->size > coll->peers ? coll->size : coll->peers;
    int partners[WINDOW];
    int count = 0;
    size_t bytes = 0;
    bool is_staged = needs_stage(coll);
    for (int turn = 0; turn < turns; turn++) {
        int partner = (turn - coll->rank + turns) % turns;
        if (partner >= coll->peers || (partner == coll->rank && !coll->across))
            continue;
        struct region sent = block_for(coll, partner);
        if (count == WINDOW || bytes + region_bytes(sent) > WINDOW_BYTES) {
            exchange_with(plan, coll, partners, count, is_staged);
            plan_wait(plan);
            count = 0;
            bytes = 0;
        }
        if (travels(coll, sent) || travels(coll, block_of(&coll->receive, partner)))
            partners[count++] = partner;
        bytes += region_bytes(sent);
    }
    exchange_with(plan, coll, partners, count, is_staged);
    if (!coll->across)
        plan_copy(plan, block_of(&coll->send, coll->rank), block_of(&coll->receive, coll->rank));
}

/* The blocks whose number has `bit` set lie in runs of `bit`. This gives the length of the one from `first` on. */
static int run_length(int first, int size, int bit)
{
    return size - first < bit ? size - first : bit;
}

/* Copies those blocks into a message that holds just them, and gives their count. */
static int pack_blocks_with_bit(struct plan *plan, const struct blocks *held, const struct blocks *message, int size,
                                int bit)
{
    int packed = 0;
    for (int first = bit; first < size; first += 2 * bit) {
        int count = run_length(first, size, bit);
        plan_copy(plan, blocks_range(held, first, first + count), blocks_range(message, packed, packed + count));
        packed += count;
    }
    return packed;
}

static void unpack_blocks_with_bit(struct plan *plan, const struct blocks *message, const struct blocks *held, int size,
                                   int bit)
{
    int unpacked = 0;
    for (int first = bit; first < size; first += 2 * bit) {
        int count = run_length(first, size, bit);
        plan_copy(plan, blocks_range(message, unpacked, unpacked + count), blocks_range(held, first, first + count));
        unpacked += count;
    }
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
    int size = coll->size;
    int rank = coll->rank;
    struct blocks held = scratch_blocks(plan, size, coll->bytes);
    struct blocks outgoing = scratch_blocks(plan, size / 2, coll->bytes);
    struct blocks incoming = scratch_blocks(plan, size / 2, coll->bytes);
    plan_copy(plan, blocks_range(&coll->send, rank, size), blocks_range(&held, 0, size - rank));
    plan_copy(plan, blocks_range(&coll->send, 0, rank), blocks_range(&held, size - rank, size));
    for (int bit = 1; bit < size; bit *= 2) {
        int count = pack_blocks_with_bit(plan, &held, &outgoing, size, bit);
        plan_send(plan, blocks_range(&outgoing, 0, count), team_shifted(&everyone, rank, bit));
        plan_receive(plan, blocks_range(&incoming, 0, count), team_shifted(&everyone, rank, -bit));
        plan_wait(plan);
        unpack_blocks_with_bit(plan, &incoming, &held, size, bit);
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
        int after = (own + distance) % count;
        int before = (own + count - distance) % count;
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
void alltoall_nodes(struct plan *plan, const struct collective *coll)
{
    int mates = hierarchy_ranks_per_node(coll->comm);
    int nodes = coll->size / mates;
    int seat = coll->rank % mates;
    struct blocks out = scratch_blocks(plan, coll->size, coll->bytes);
    struct blocks in = scratch_blocks(plan, coll->size, coll->bytes);

    struct blocks for_seats = in_rows_of(out, nodes);
    struct blocks from_mates = in_rows_of(in, nodes);
    transpose(plan, &coll->send, &out, nodes, mates);
    exchange_along(plan, &for_seats, &from_mates, coll->rank - seat, 1, mates, seat);

    struct blocks for_nodes = in_rows_of(out, mates);
    struct blocks from_nodes = in_rows_of(coll->receive, mates);
    transpose(plan, &in, &out, mates, nodes);
    exchange_along(plan, &for_nodes, &from_nodes, seat, mates, nodes, coll->rank / mates);
}

/* One round. In a periodic dimension of one or two, both neighbours are the same rank, and what it sends downward
 * must arrive as coming from above; so a grid receives each pair in reverse. */
static void exchange_with_neighbours(struct plan *plan, const struct collective *coll)
{
    const struct neighbours *neighbours = coll->neighbours;
    for (int i = 0; i < neighbours->destination_count; i++)
        plan_send(plan, block_for(coll, i), neighbours->destinations[i]);
    for (int i = 0; i < neighbours->source_count; i++) {
        int source = neighbours->cartesian ? i ^ 1 : i;
        plan_receive(plan, block_of(&coll->receive, source), neighbours->sources[source]);
    }
}

void neighbor_allgather_direct(struct plan *plan, const struct collective *coll)
{
    exchange_with_neighbours(plan, coll);
}

void neighbor_alltoall_direct(struct plan *plan, const struct collective *coll)
{
    exchange_with_neighbours(plan, coll);
}
