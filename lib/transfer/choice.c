#include "transfer/choice.h"

#include "net/fabric.h"
#include "net/registration.h"
#include "transfer/timing.h"

static_assert((int)WAY_COUNT == COUNTED_WAYS, "a FIFO's slot counts each way");

static struct way_list forced;

static bool always(const struct transfer *transfer UNUSED)
{
    return true;
}

static bool is_contiguous(const struct transfer *transfer)
{
    return buffer_is_contiguous(transfer->here) && (!transfer->there || buffer_is_contiguous(transfer->there));
}

static bool fits_wide_lane(const struct transfer *transfer)
{
    return transfer->peer->has_wide_lane && transfer->bytes <= transfer->peer->writer.at.capacity;
}

/* Where one thread marks them all, a direct copy gains only if it is the quicker. */
static bool copying_partitions_pays(const struct transfer *transfer, bool is_quick)
{
    return transfer->bytes >= SMALLEST_COPIED_PARTITION &&
           (is_quick || transfer->has_several_threads || !fits_wide_lane(transfer));
}

/* Staged */

static bool can_read_stage(const struct transfer *transfer)
{
    return transfer->reach == REACH_STAGED;
}

/* Mapped */

static bool can_load_and_store(const struct transfer *transfer)
{
    return transfer->reach == REACH_MAPPED && (transfer->use == USE_WINDOW || is_contiguous(transfer));
}

/* To a far core the ring is faster, since it goes by way of memory, unless a direct copy would too or the ranks must
 * take turns on their cores. */
static bool loads_and_stores_pay(const struct transfer *transfer)
{
    if (transfer->use == USE_RECEIVE || transfer->use == USE_WINDOW)
        return true;
    bool is_quick = thread_shares_its_core() || !peer_is_far(transfer->peer) || outgrows_caches(transfer->bytes);
    return transfer->use == USE_SEND ? is_quick : copying_partitions_pays(transfer, is_quick);
}

/* Kernel */

static bool can_copy_by_kernel(const struct transfer *transfer)
{
    return transfer->reach == REACH_KERNEL && is_contiguous(transfer);
}

/* The kernel pins each page, so a wide lane may beat it, and the receiver finds out by timing both. On a shared core
 * the lane wins, since it lets the sender go on. */
static bool kernel_copy_pays(const struct transfer *transfer)
{
    bool is_timed = transfer->bytes > SMALLEST_TIMED_RECEIVE;
    switch (transfer->use) {
    case USE_SEND:
        return !transfer->peer->has_wide_lane || (is_timed && !thread_shares_its_core());
    case USE_RECEIVE:
        return !is_timed || timing_chooses_kernel(transfer->request);
    case USE_PARTITIONS:
        return copying_partitions_pays(transfer, false);
    case USE_WINDOW:
        return !transfer->target_attends ||
               (transfer->bytes > RING_BODY_LIMIT && !(transfer->is_put && fits_wide_lane(transfer)));
    }
    return false;
}

/* Eager */

static bool goes_over_rdma(const struct transfer *transfer)
{
    return transfer->peer && transfer->peer->path == PATH_NETWORK && fabric.has_rdma;
}

static bool can_go_eagerly(const struct transfer *transfer)
{
    return transfer->may_precede_receive &&
           transfer->bytes <= (goes_over_rdma(transfer) ? RDMA_EAGER_LIMIT : EAGER_LIMIT);
}

static bool direct_copy_pays(const struct transfer *transfer)
{
    return (can_load_and_store(transfer) && loads_and_stores_pay(transfer)) ||
           (can_copy_by_kernel(transfer) && kernel_copy_pays(transfer));
}

/* Counts this send, and tells whether it is at least the third since the endpoint last took a turn. */
static bool extends_burst(struct peer *peer)
{
    uint64_t turns = atomic_load_explicit(&peer->endpoint->turns, memory_order_relaxed); /* our own */
    if (turns != peer->turns_at_last_send)
        peer->sends_since_turn = 0;
    peer->turns_at_last_send = turns;
    peer->sends_since_turn++;
    return peer->sends_since_turn > 2;
}

/* It spares a message the handshake. A direct copy is faster to the own rank, in a burst, and in a collective on
 * shared cores. */
static bool going_eagerly_pays(const struct transfer *transfer)
{
    struct peer *peer = transfer->peer;
    if (peer->path == PATH_NETWORK)
        return !fabric.has_rdma || transfer->is_blocking || transfer->bytes < RING_BODY_LIMIT ||
               !is_contiguous(transfer);
    if (!peer->has_wide_lane || can_read_stage(transfer))
        return false;
    if (transfer->is_blocking || !direct_copy_pays(transfer))
        return true;
    bool is_collective = transfer->request->envelope.context % SPACE_COUNT != SPACE_MESSAGES;
    if (peer->address == peer->endpoint->address || (is_collective && thread_shares_its_core()))
        return false;
    return !extends_burst(peer);
}

/* Stripes and fetch */

static bool can_stripe(const struct transfer *transfer)
{
    if (transfer->reach != REACH_UCX || !transfer->request || !is_contiguous(transfer))
        return false;
    return transfer->use != USE_SEND || fabric_can_pin(buffer_start(transfer->here), transfer->bytes);
}

static bool striping_pays(const struct transfer *transfer)
{
    return transfer->bytes > packet_data_limit(transfer->peer);
}

static bool can_fetch(const struct transfer *transfer)
{
    return can_stripe(transfer) && (transfer->use == USE_SEND || transfer->has_payload);
}

/* A payload comes through one FIFO. */
static bool fetching_pays(const struct transfer *transfer)
{
    return transfer->use == USE_RECEIVE || (settings.stripes <= 1 && striping_pays(transfer));
}

/* RDMA */

static bool can_use_rdma(const struct transfer *transfer)
{
    return transfer->reach == REACH_RDMA;
}

static void count_runs(void *runs, char *start UNUSED, size_t bytes UNUSED, size_t count, MPI_Count stride UNUSED)
{
    *(size_t *)runs += count;
}

static bool has_large_blocks(const struct buffer *buffer, size_t bytes)
{
    if (buffer_is_contiguous(buffer))
        return true;
    size_t runs = 0;
    buffer_visit_strides(buffer, 0, bytes, count_runs, &runs);
    return runs <= 1 || bytes / runs >= SMALLEST_RDMA_BLOCK;
}

static bool rdma_pays(const struct transfer *transfer)
{
    return has_large_blocks(transfer->here, transfer->bytes) && has_large_blocks(transfer->there, transfer->bytes);
}

/* The choice */

#define WAY_RULES(way, name, meaning, is_possible, pays) [way] = {is_possible, pays},
static const struct {
    bool (*is_possible)(const struct transfer *transfer);
    bool (*pays)(const struct transfer *transfer);
} rules[WAY_COUNT] = {FOR_EACH_WAY(WAY_RULES)};

int ways_configure(void)
{
    return ways_parse(settings.ways, &forced);
}

enum way way_choose(const struct transfer *transfer)
{
    for (int place = 0; place < forced.count; place++)
        if (rules[forced.ways[place]].is_possible(transfer))
            return forced.ways[place];
#pragma GCC unroll 8 /* so that the rules are inlined */
    for (enum way way = 0; way < WAY_COUNT; way++)
        if (rules[way].is_possible(transfer) && rules[way].pays(transfer))
            return way;
    return WAY_PACKETS;
}

bool ways_choose_staging(size_t bytes, bool pays)
{
    struct buffer data = buffer_of_bytes(NULL, bytes);
    struct transfer unstaged = {
        .use = USE_SEND, .reach = REACH_KERNEL, .bytes = bytes, .here = &data, .may_precede_receive = true};
    for (int place = 0; place < forced.count; place++) {
        if (forced.ways[place] == WAY_STAGED)
            return true;
        if (rules[forced.ways[place]].is_possible(&unstaged))
            return false;
    }
    return pays;
}

bool ways_allow_mapped_windows(void)
{
    return way_choose(&(struct transfer){.use = USE_WINDOW, .reach = REACH_MAPPED}) == WAY_MAPPED;
}
