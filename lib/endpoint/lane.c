#include "endpoint/lane.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "fifo/pool.h"

#include <limits.h>

enum { SMALL_PACKETS_PER_SAMPLE = 500, BULK_PACKET_WEIGHT = 25 };

struct lane_notice {
    uint64_t offset; /* in the sender's segment; 0 if it found no memory after all */
    uint64_t capacity;
};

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

/* The notice is the last packet in the old ring, so the order holds. Without room, the next packet tries again. */
void move_to_better_ring(struct peer *peer)
{
    struct lane_notice *notice = reserve_in_ring(peer, sizeof *notice);
    if (!notice)
        return;
    size_t capacity = peer->has_lane ? pool_wide_lane() : NARROW_LANE;
    size_t offset = peer->has_lane ? pool_take_lane(capacity) : take_first_lane(peer);
    *notice = (struct lane_notice){offset, capacity};
    publish_in_ring(peer, PACKET_LANE, sizeof *notice);
    peer->until_better_ring = offset && capacity == NARROW_LANE ? BYTES_FOR_A_WIDE_LANE : LONG_MAX;
    if (!offset)
        return;
    peer->writer =
        (struct ring_writer){.at = {mate_ring(mate_of(job.process), offset), 0, capacity}, .limit = capacity};
    peer->has_lane = true;
    peer->has_wide_lane = capacity != NARROW_LANE;
    if (listening_for(EVENT_LANE))
        watch_event(EVENT_LANE,
                    (struct event_fields){{peer->endpoint->index, job_rank_of(address_process(peer->address)),
                                           address_index(peer->address), (int64_t)capacity}});
    peer_update_express(peer);
}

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
    const struct lane_notice *notice = body;
    if (!notice->offset)
        return;
    struct inbound_lane *lane = from->inbound ? lane_of(from) : add_lane(from->endpoint);
    *lane = (struct inbound_lane){{mate_ring(from->mate, notice->offset), 0, notice->capacity}, from};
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
    if (peer->has_lane && peer->until_better_ring > 0)
        peer->until_better_ring -= (long)min_size(bytes, BYTES_FOR_A_WIDE_LANE);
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
