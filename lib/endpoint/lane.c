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

/* The notice is the last packet in the old ring, so the order holds. Without room, the next packet tries again. */
void move_to_better_ring(struct peer *peer)
{
    struct lane_notice *notice = reserve_in_ring(peer, sizeof *notice);
    if (!notice)
        return;
    size_t capacity = peer->has_lane ? pool_wide_lane() : NARROW_LANE;
    bool granted = peer->has_lane || atomic_fetch_add(&peer->slot->lanes_granted, 1) < MAX_LANES;
    size_t offset = granted ? pool_take_lane(capacity) : 0;
    if (!offset && !peer->has_lane)
        atomic_fetch_sub(&peer->slot->lanes_granted, 1);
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

static void lane_opened(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct lane_notice *notice = body;
    struct endpoint *endpoint = from->endpoint;
    if (!notice->offset)
        return;
    int lane = 0;
    while (lane < endpoint->lane_count && endpoint->lanes[lane].from != from)
        lane++;
    if (lane == endpoint->lane_count) { /* on lines of their own, since every packet moves a reader */
        struct inbound_lane *earlier = endpoint->lanes;
        endpoint->lanes = allocate_lines((size_t)++endpoint->lane_count * sizeof *earlier);
        for (int place = 0; place < lane; place++)
            endpoint->lanes[place] = earlier[place];
        free(earlier);
    }
    endpoint->lanes[lane] = (struct inbound_lane){{mate_ring(from->mate, notice->offset), 0, notice->capacity}, from};
    for (lane = 0; lane < endpoint->lane_count; lane++)
        endpoint->lanes[lane].from->inbound = &endpoint->lanes[lane].reader;
}

void lane_promote(struct endpoint *endpoint, int lane)
{
    struct inbound_lane *cold = &endpoint->lanes[lane], *hot = &endpoint->lanes[endpoint->next_victim++ % HOT_LANES],
                        held = *hot;
    *hot = *cold;
    *cold = held;
    hot->from->inbound = &hot->reader;
    cold->from->inbound = &cold->reader;
}

void lane_close(struct peer *from)
{
    struct endpoint *endpoint = from->endpoint;
    if (!from->inbound)
        return;
    struct inbound_lane *lane = CONTAINER_OF(from->inbound, struct inbound_lane, reader);
    *lane = endpoint->lanes[--endpoint->lane_count];
    lane->from->inbound = &lane->reader;
    from->inbound = NULL;
    atomic_fetch_sub(&endpoint->slot->lanes_granted, 1);
}

void peer_note_bulk(struct peer *peer, size_t bytes)
{
    if (peer->has_lane && peer->until_better_ring > 0)
        peer->until_better_ring -= (long)min_size(bytes, BYTES_FOR_A_WIDE_LANE);
    if (peer->has_wide_lane && (bytes >= BYTES_FOR_A_WIDE_LANE || (peer->until_sample -= BULK_PACKET_WEIGHT) < 0))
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
