/* Taking a message straight from its lane, with no request and no matching, for a blocking call that knows the sender.
 *
 * All of this needs the lock, and holds it for about as long as a busy turn would. It is no turn: it serves only the
 * one message, so whoever uses it must take real turns now and then. What returns false has changed nothing. */
#pragma once

#include "base/copy.h"
#include "endpoint/network.h"
#include "endpoint/shuttle.h"
#include "progress/user_code.h"
#include "protocol/message.h"

enum { WATCHES_PER_TURN = 32, RECEIVES_COMPARED = 16, TURNS_PER_LOOK = 16, PAUSES_FOR_A_FAR_WRITE = 3 };

/* Counts a watch, and refuses one now and then, so that its caller takes a real turn. */
static ALWAYS_INLINE bool may_watch_again(struct endpoint *endpoint)
{
    endpoint->watches++;
    return endpoint->watches % WATCHES_PER_TURN != 0;
}

/* The stamp of the lane's next packet if that comes soon, or else 0. No queued message may fit the caller's receive. */
static ALWAYS_INLINE uint32_t lane_watch(const struct ring_cursor *reader)
{
    if (unlikely(!reader))
        return 0;
    struct ring_cursor at = *reader;
    uint32_t stamp;
    /* Without the pause, the loads that the processor has run ahead with cost more to undo than the pause does. */
    for (unsigned looks = current_thread->spin_turns / TURNS_PER_LOOK; !(stamp = ring_peek(&at)) && likely(looks > 0);
         looks--)
        cpu_relax();
    return stamp;
}

static ALWAYS_INLINE void lane_consume(struct peer *sender, struct ring_cursor *reader, struct lane_packet packet)
{
    reader->position =
        ring_after(reader, unlikely(packet.shuttle) ? sizeof(struct shuttle_notice) : stamp_bytes(packet.stamp));
    mate_give_room(reader);
    count_received(sender, stamp_bytes(packet.stamp));
    lane_packet_finish(sender, packet);
}

/* In an exchange both sides write at about the same time. A look that comes just too early takes the line away from
 * its writer, and between far cores the extra trip costs much more than this delay. */
static ALWAYS_INLINE void let_sender_write(struct peer *sender)
{
    if (unlikely(!sender->inbound || current_thread->spin_turns == 0))
        return;
    if (unlikely(--sender->until_sample < 0))
        peer_sample_distance(sender);
    for (int pause = 0; sender->distance.is_far && pause < PAUSES_FOR_A_FAR_WRITE; pause++)
        cpu_relax();
}

/* Takes just this message, with just these bytes. It must not be queued, and no posted receive but the caller's own may
 * fit its envelope. */
static ALWAYS_INLINE bool receive_exactly_from_lane(struct peer *sender, struct envelope envelope, char *data,
                                                    size_t bytes)
{
    struct ring_cursor *reader = sender->inbound;
    uint32_t stamp = lane_watch(reader);
    if (unlikely(!stamp))
        return false;
    peer_show_receiving(sender);
    struct lane_packet packet = lane_packet_at(sender, reader, stamp);
    const struct envelope *sent = packet.body;
    /* One condition, since gcc takes a chain of equalities for something that never holds. */
    if (unlikely((stamp_kind(packet.stamp) ^ PACKET_MESSAGE) | (stamp_bytes(packet.stamp) ^ (sizeof envelope + bytes)) |
                 (sent->context ^ envelope.context) | (uint32_t)(sent->source ^ envelope.source) |
                 (uint32_t)(sent->tag ^ envelope.tag)))
        return false;
    if (likely(bytes <= ONE_LINE_MESSAGE && !memory_is_checked))
        copy_small(data, (const char *)(sent + 1), bytes);
    else
        copy_data(data, sent + 1, bytes);
    lane_consume(sender, reader, packet);
    return true;
}

/* Whether nothing else of the endpoint's is known to be pending: no chore and none of the user's code. */
static ALWAYS_INLINE bool endpoint_is_at_leisure(const struct endpoint *endpoint)
{
    return !endpoint->matcher.posted_index.count && !user_tasks_are_queued(endpoint) &&
           (likely(!endpoint->has_chores) || ((!endpoint->network || network_is_drained(endpoint->network)) &&
                                              list_is_empty(&endpoint->backlogged) && list_is_empty(&endpoint->tasks)));
}

/* Whether a receive that was posted earlier may have the better claim to a message. */
static ALWAYS_INLINE bool may_be_claimed(const struct matcher *matcher, const struct envelope *envelope)
{
    int compared = 0;
    for (const struct list *link = matcher->posted.next; unlikely(link != &matcher->posted); link = link->next)
        if (++compared > RECEIVES_COMPARED || pattern_fits(&CONTAINER_OF(link, struct posted, link)->pattern, envelope))
            return true;
    return false;
}

/* Whether the message that a user's receive would get is the lane's next packet, which stays there. It leaves some
 * calls to go the usual way. */
static ALWAYS_INLINE bool find_in_lane(struct peer *sender, struct envelope pattern, struct outcome *outcome,
                                       struct lane_packet *packet)
{
    struct endpoint *endpoint = sender->endpoint;
    if (unlikely(!endpoint_is_at_leisure(endpoint) || !may_watch_again(endpoint)))
        return false;
    if (unlikely(matcher_has_unexpected(&endpoint->matcher)))
        return false;
    uint32_t stamp = lane_watch(sender->inbound);
    if (unlikely(!stamp))
        return false;
    peer_show_receiving(sender);
    *packet = lane_packet_at(sender, sender->inbound, stamp);
    const struct envelope *sent = packet->body;
    if (unlikely(stamp_kind(packet->stamp) != PACKET_MESSAGE))
        return false;
    if (unlikely(!pattern_fits(&pattern, sent) || may_be_claimed(&endpoint->matcher, sent)))
        return false;
    *outcome =
        (struct outcome){.source = sent->source, .tag = sent->tag, .bytes = stamp_bytes(packet->stamp) - sizeof *sent};
    return true;
}

static ALWAYS_INLINE bool probe_lane(struct peer *sender, struct envelope pattern, struct outcome *outcome)
{
    struct lane_packet packet;
    return find_in_lane(sender, pattern, outcome, &packet);
}

/* The whole of that receive, if it can be done this way. */
static ALWAYS_INLINE bool receive_from_lane(struct peer *sender, struct envelope pattern, const struct buffer *buffer,
                                            struct outcome *outcome)
{
    size_t capacity = buffer_bytes(buffer);
    struct lane_packet packet;
    if (unlikely(capacity > RING_BODY_LIMIT || !find_in_lane(sender, pattern, outcome, &packet) ||
                 outcome->bytes > capacity))
        return false;
    unpack_message(buffer, (const char *)packet.body + sizeof(struct envelope), outcome->bytes);
    lane_consume(sender, sender->inbound, packet);
    return true;
}
