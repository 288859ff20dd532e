#include "endpoint/lane.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "fifo/pool.h"

#include <limits.h>

enum { SMALL_PACKETS_PER_SAMPLE = 500, BULK_PACKET_WEIGHT = 25 };

/* A wide lane is idle once its endpoint has sent this much to others. Each loss doubles it for that peer, so that an
 * endpoint with more steady partners than lanes soon stops passing them round. */
enum { BULK_BYTES_UNTIL_IDLE = 256 * KIB, MOST_DOUBLINGS = 20 };

/* It is the last packet in the old ring, so the order holds. */
struct lane_notice {
    uint64_t offset; /* in the sender's segment; 0 if it found no memory after all */
    uint64_t capacity;
    uint64_t position; /* a lane goes on from where it was left, so that it needs no wiping */
};

/* One that the endpoint has taken from the process's budget. It stays with the endpoint, but not with the peer. */
struct wide_lane {
    struct list link;
    struct peer *reader; /* the latest, or NULL */
    bool is_in_use;
    struct ring_writer resting; /* while it is in use, the peer's narrow lane; otherwise its own */
};

/* Changing rings: the sender */

static struct ring_writer new_lane(size_t offset, size_t capacity)
{
    return (struct ring_writer){.at = {mate_ring(mate_of(job.process), offset), 0, capacity}, .limit = capacity};
}

/* `notice` has been reserved in the old ring. Returns that ring. */
static struct ring_writer move_to_lane(struct peer *peer, struct lane_notice *notice, struct ring_writer lane)
{
    *notice = (struct lane_notice){.offset = (uint64_t)((char *)lane.at.ring - pool.segment.base),
                                   .capacity = lane.at.capacity,
                                   .position = lane.at.position};
    publish_in_ring(peer, PACKET_LANE, sizeof *notice);
    struct ring_writer old = peer->writer;
    peer->writer = lane;
    peer->has_lane = true;
    peer->has_wide_lane = lane.at.capacity != NARROW_LANE;
    peer->until_better_ring = peer->has_wide_lane ? LONG_MAX : BYTES_FOR_A_WIDE_LANE;
    peer_update_express(peer);
    if (listening_for(EVENT_LANE))
        watch_event(EVENT_LANE,
                    (struct event_fields){{peer->endpoint->index, job_rank_of(address_process(peer->address)),
                                           address_index(peer->address), (int64_t)lane.at.capacity}});
    return old;
}

/* A receiver polls only so many lanes. Gives its offset, or 0. */
static size_t take_first_lane(const struct peer *peer)
{
    size_t offset = 0;
    if (atomic_fetch_add(&peer->slot->lanes_granted, 1) < MAX_LANES)
        offset = pool_take_lane(NARROW_LANE);
    if (!offset)
        atomic_fetch_sub(&peer->slot->lanes_granted, 1);
    return offset;
}

static void leave_inbox(struct peer *peer, struct lane_notice *notice)
{
    size_t offset = take_first_lane(peer);
    if (offset) {
        move_to_lane(peer, notice, new_lane(offset, NARROW_LANE));
        return;
    }
    *notice = (struct lane_notice){.offset = 0}; /* room that was reserved in an inbox must be published */
    publish_in_ring(peer, PACKET_LANE, sizeof *notice);
    peer->until_better_ring = LONG_MAX;
}

/* One that its last reader has left, or else a new one, or NULL. */
static struct wide_lane *find_wide_lane(struct endpoint *endpoint)
{
    LIST_FOR_EACH (link, &endpoint->wide_lanes) {
        struct wide_lane *lane = CONTAINER_OF(link, struct wide_lane, link);
        if (!lane->is_in_use && ring_is_drained(&lane->resting))
            return lane;
    }
    size_t capacity = pool_wide_lane();
    size_t offset = pool_take_lane(capacity);
    if (!offset)
        return NULL;
    struct wide_lane *lane = allocate_zeroed(1, sizeof *lane);
    lane->resting = new_lane(offset, capacity);
    list_append(&endpoint->wide_lanes, &lane->link);
    return lane;
}

/* What waits in a backlog may be cut into pieces that only a wide lane takes. */
static bool is_idle(const struct peer *peer)
{
    uint64_t patience = (uint64_t)BULK_BYTES_UNTIL_IDLE << peer->wide_lanes_lost;
    return peer->endpoint->bulk_bytes - peer->last_bulk >= patience && !peer_has_backlog(peer);
}

static void vacate_idle_lanes(struct endpoint *endpoint)
{
    LIST_FOR_EACH (link, &endpoint->wide_lanes) {
        struct wide_lane *lane = CONTAINER_OF(link, struct wide_lane, link);
        if (!lane->is_in_use || !is_idle(lane->reader))
            continue;
        struct lane_notice *notice = reserve_in_ring(lane->reader, sizeof *notice);
        if (!notice)
            continue;
        lane->resting = move_to_lane(lane->reader, notice, lane->resting);
        lane->is_in_use = false;
        if (lane->reader->wide_lanes_lost < MOST_DOUBLINGS)
            lane->reader->wide_lanes_lost++;
    }
}

static void leave_narrow_lane(struct peer *peer, struct lane_notice *notice)
{
    struct wide_lane *lane = find_wide_lane(peer->endpoint);
    if (!lane) {
        vacate_idle_lanes(peer->endpoint);
        peer->until_better_ring = BYTES_FOR_A_WIDE_LANE;
        return;
    }
    lane->reader = peer;
    lane->is_in_use = true;
    lane->resting = move_to_lane(peer, notice, lane->resting);
}

/* Without room, the next packet tries again. */
void move_to_better_ring(struct peer *peer)
{
    struct lane_notice *notice = reserve_in_ring(peer, sizeof *notice);
    if (notice && peer->has_lane)
        leave_narrow_lane(peer, notice);
    else if (notice)
        leave_inbox(peer, notice);
}

static void take_back_wide_lanes(const struct peer *gone)
{
    LIST_FOR_EACH (link, &gone->endpoint->wide_lanes) {
        struct wide_lane *lane = CONTAINER_OF(link, struct wide_lane, link);
        if (lane->reader != gone)
            continue;
        if (lane->is_in_use)
            lane->resting = gone->writer;
        lane->is_in_use = false;
        lane->reader = NULL;
        ring_return_room(&lane->resting.at); /* in its place */
    }
}

void lanes_destroy(struct endpoint *endpoint)
{
    LIST_FOR_EACH (link, &endpoint->wide_lanes)
        free(CONTAINER_OF(link, struct wide_lane, link));
    free(endpoint->lanes);
}

/* Changing rings: the receiver */

/* The array has lines of its own, since every packet moves a reader. */
static struct inbound_lane *add_lane(struct endpoint *endpoint)
{
    struct inbound_lane *earlier = endpoint->lanes;
    endpoint->lanes = allocate_lines((size_t)(endpoint->lane_count + 1) * sizeof *earlier);
    for (int lane = 0; lane < endpoint->lane_count; lane++) {
        endpoint->lanes[lane] = earlier[lane];
        earlier[lane].from->inbound = &endpoint->lanes[lane].reader;
    }
    free(earlier);
    return &endpoint->lanes[endpoint->lane_count++];
}

static struct inbound_lane *lane_of(const struct peer *from)
{
    return CONTAINER_OF(from->inbound, struct inbound_lane, reader);
}

static void lane_opened(struct peer *from, const void *body, size_t bytes UNUSED)
{
    struct lane_notice notice = *(const struct lane_notice *)body;
    if (!notice.offset || !from->mate->segment.base) /* it has ended, and left messages that nobody wants */
        return;
    if (from->inbound)
        mate_give_room(from->inbound); /* which tells the sender that we have left the old lane */
    struct inbound_lane *lane = from->inbound ? lane_of(from) : add_lane(from->endpoint);
    *lane = (struct inbound_lane){{mate_ring(from->mate, notice.offset), notice.position, notice.capacity}, from};
    from->inbound = &lane->reader;
}

void lane_promote(struct endpoint *endpoint, int lane)
{
    struct inbound_lane *cold = &endpoint->lanes[lane];
    struct inbound_lane *hot = &endpoint->lanes[endpoint->next_victim++ % HOT_LANES];
    struct inbound_lane demoted = *hot;
    *hot = *cold;
    *cold = demoted;
    hot->from->inbound = &hot->reader;
    cold->from->inbound = &cold->reader;
}

void lane_close(struct peer *from)
{
    struct endpoint *endpoint = from->endpoint;
    take_back_wide_lanes(from);
    if (!from->inbound)
        return;
    struct inbound_lane *lane = lane_of(from);
    endpoint->lane_count--;
    *lane = endpoint->lanes[endpoint->lane_count];
    lane->from->inbound = &lane->reader;
    from->inbound = NULL;
    atomic_fetch_sub(&endpoint->slot->lanes_granted, 1);
}

void peer_note_bulk(struct peer *peer, size_t bytes)
{
    size_t counted = min_size(bytes, BYTES_FOR_A_WIDE_LANE);
    peer->endpoint->bulk_bytes += counted;
    peer->last_bulk = peer->endpoint->bulk_bytes;
    if (peer->has_lane && peer->until_better_ring > 0)
        peer->until_better_ring -= (long)counted;
    if (!peer->has_wide_lane)
        return;
    peer->until_sample -= BULK_PACKET_WEIGHT;
    if (bytes >= BYTES_FOR_A_WIDE_LANE || peer->until_sample < 0)
        peer_sample_distance(peer);
}

void peer_sample_distance(struct peer *peer)
{
    peer->until_sample = SMALL_PACKETS_PER_SAMPLE;
    if (peer->writer.limit > peer->distance.last_seen + peer->writer.at.capacity) /* asking for room has fetched it */
        peer->distance.last_seen = peer->writer.limit - peer->writer.at.capacity;
    distance_sample(&peer->distance, &peer->writer.at.ring->drained);
}

void lanes_register_handlers(void)
{
    packet_register(PACKET_LANE, lane_opened, NEVER_OVER_NETWORK);
}
