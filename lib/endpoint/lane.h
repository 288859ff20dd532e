/* Which ring carries the packets to a peer on the node: its inbox, then a narrow lane, then a wide one.
 * When the process has no more wide lanes, an endpoint moves its idle peers back to their narrow ones. */
#pragma once

#include "endpoint/dispatch.h"
#include "fifo/guarded_inbox.h"

static ALWAYS_INLINE void *reserve_in_ring(struct peer *peer, size_t bytes)
{
    struct ring_writer *writer = &peer->writer;
    if (!peer->has_lane) {
        if (unlikely(job.survives) ? !guarded_inbox_reserve(writer, bytes) : !inbox_reserve(writer, bytes))
            return NULL;
    } else if (!ring_has_room(writer, bytes)) {
        ring_refresh_limit(writer);
        if (!ring_has_room(writer, bytes))
            return NULL;
    }
    return ring_packet(&writer->at, writer->at.position)->body;
}

static ALWAYS_INLINE void publish_in_ring(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    if (peer->has_lane)
        lane_publish(&peer->writer, peer->writer.at, kind, bytes);
    else if (unlikely(job.survives))
        guarded_inbox_publish(&peer->writer, peer->endpoint->address, kind, bytes);
    else
        inbox_publish(&peer->writer, peer->endpoint->address, kind, bytes);
    doorbell_ring(peer->doorbell);
}

COLD void move_to_better_ring(struct peer *peer);
COLD void peer_sample_distance(struct peer *peer);

/* For a large message that may pass by the ring: it counts towards a wide lane, and keeps the distance up to date. */
void peer_note_bulk(struct peer *peer, size_t bytes);

/* Makes a lane one of those that every turn polls. */
void lane_promote(struct endpoint *endpoint, int lane);

/* For a peer whose process has ended: lets others have its lane to us, and our wide one to it. */
void lane_close(struct peer *from);

void lanes_destroy(struct endpoint *endpoint);

void lanes_register_handlers(void);
