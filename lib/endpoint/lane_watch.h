/* Taking a message straight from its lane, with no request and no matching, for a caller that has nothing else to do.
 *
 * This is no turn. It serves only the one message, so whoever uses it must take real turns now and then. */
#pragma once

#include "endpoint/message.h"
#include "fifo/neighbour.h"

static ALWAYS_INLINE struct ring_cursor *lane_from(struct endpoint *endpoint, address_t sender)
{
    for (struct inbound_lane *lane = endpoint->lanes; lane < endpoint->lanes + endpoint->lane_count; lane++)
        if (lane->from->address == sender)
            return &lane->reader;
    return NULL;
}

/* With the lock, which it holds for about as long as a busy turn would. No posted receive may fit `envelope`.
 * False, with nothing changed, unless the sender's next packet comes soon and is this message with just these bytes. */
static ALWAYS_INLINE bool receive_from_lane(struct endpoint *endpoint, address_t sender, struct envelope envelope,
                                            char *data, size_t bytes)
{
    struct ring_cursor *reader = lane_from(endpoint, sender);
    if (unlikely(!reader || !list_is_empty(&endpoint->matcher.unexpected) || endpoint->matcher.unexpected_index.count))
        return false;
    uint32_t stamp;
    for (unsigned looks = current_thread->spin_turns; !(stamp = ring_peek(reader)); looks--)
        if (unlikely(looks == 0))
            return false;
    const struct envelope *sent = (const void *)ring_packet(reader, reader->position)->body;
    size_t body_bytes = sizeof envelope + bytes;
    /* One condition, since gcc takes a chain of equalities for something that never holds. */
    if (unlikely((stamp_kind(stamp) ^ PACKET_MESSAGE) | (stamp_bytes(stamp) ^ body_bytes) |
                 (sent->context ^ envelope.context) | (uint32_t)(sent->source ^ envelope.source) |
                 (uint32_t)(sent->tag ^ envelope.tag)))
        return false;
    if (likely(bytes <= ONE_LINE_MESSAGE))
        copy_small(data, (const char *)(sent + 1), bytes);
    else
        memcpy(data, sent + 1, bytes);
    reader->position = ring_after(reader, body_bytes);
    counter_add(&endpoint->slot->received.packets, 1);
    counter_add(&endpoint->slot->received.bytes, body_bytes);
    ring_return_room(reader);
    doorbell_order();
    if (unlikely(atomic_load_explicit(&reader->ring->blocked, memory_order_relaxed))) /* as in doorbell_ring() */
        neighbours_offer_room(reader->ring);
    return true;
}
