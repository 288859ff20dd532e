/* Reading a stream: short messages of one size, one behind the other in a lane, whose receives were posted in the same
 * order.
 *
 * It does what message_deliver() would do for each, but calls nothing and counts once for all. So the loop stays in
 * registers, and the processor runs far enough ahead to fetch several of the sender's lines at once. */
#pragma once

#include "protocol/delivery.h"

static ALWAYS_INLINE bool is_one_line_message(uint32_t stamp)
{
    return stamp_kind(stamp) == PACKET_MESSAGE && stamp_bytes(stamp) <= ONE_LINE_BODY;
}

static ALWAYS_INLINE bool is_message_of_few_lines(uint32_t stamp)
{
    return stamp_kind(stamp) == PACKET_MESSAGE && stamp_bytes(stamp) > ONE_LINE_BODY && stamp_bytes(stamp) <= FEW_LINES;
}

static ALWAYS_INLINE struct request *oldest_receive(const struct matcher *matcher)
{
    return request_of_posted(CONTAINER_OF(matcher->posted.next, struct posted, link));
}

/* Whether several receives are posted, none of them indexed, and the oldest is the program's own and has no wildcard.
 */
static ALWAYS_INLINE bool expects_stream(const struct matcher *matcher)
{
    if (matcher->posted.next == matcher->posted.prev || matcher->posted_index.count || memory_is_checked)
        return false;
    const struct request *oldest = oldest_receive(matcher);
    return !oldest->on_complete && oldest->posted.pattern.source >= 0 && oldest->posted.pattern.tag >= 0;
}

/* For a reader that has caught up with a stream of messages of a few lines. If it looked for the next at once, it would
 * take each line from the writer before that is written. */
static OUT_OF_LINE void fall_behind_stream(const struct matcher *matcher, int source)
{
    enum { RECEIVES_IN_A_STREAM = 8, PAUSES = 24 };
    const struct list *link = matcher->posted.next;
    for (int receive = 0; receive < RECEIVES_IN_A_STREAM; receive++, link = link->next)
        if (link == &matcher->posted || CONTAINER_OF(link, struct posted, link)->pattern.source != source)
            return;
    for (int pause = 0; pause < PAUSES; pause++)
        cpu_relax();
}

/* Whether the message names the receive and fills it exactly, and completing that takes no more than a store. */
static ALWAYS_INLINE bool is_plain_match(const struct request *receive, const struct envelope *sent, size_t bytes)
{
    return memcmp(&receive->posted.pattern, sent, sizeof *sent) == 0 && buffer_is_contiguous(&receive->buffer) &&
           buffer_bytes(&receive->buffer) == bytes && request_completes_quietly(receive);
}

/* With the lock, where a stream is expected. Takes up to `most` one-line messages that have the stamp of the one at the
 * cursor, and returns how many. */
static OUT_OF_LINE int lane_read_stream(struct peer *sender, struct ring_cursor *reader, uint32_t stamp, int most)
{
    struct matcher *matcher = &sender->endpoint->matcher;
    size_t bytes = stamp_bytes(stamp) - sizeof(struct envelope);
    const char *first = (const char *)ring_packet(reader, reader->position);
    const char *end =
        first + min_size((size_t)most * CACHE_LINE, ring_left_in_lap(reader)); /* past which stamps differ */
    const char *line = first;
    for (; line < end && !list_is_empty(&matcher->posted); line += CACHE_LINE) {
        const struct packet *packet = (const void *)line;
        if (!packet_has_stamp(packet, stamp))
            break;
        peer_show_receiving(sender);
        const struct envelope *sent = (const void *)packet->body;
        struct request *receive = oldest_receive(matcher);
        if (unlikely(!is_plain_match(receive, sent, bytes)))
            break;
        list_pop(&matcher->posted);
        receive->outcome = (struct outcome){.source = sent->source, .tag = sent->tag, .bytes = bytes};
        copy_small(buffer_start(&receive->buffer), (const char *)(sent + 1), bytes);
        request_set_state(receive, REQUEST_DONE);
    }
    size_t taken = (size_t)(line - first) / CACHE_LINE;
    reader->position += taken * CACHE_LINE;
    counter_subtract(matcher->posted_count, taken);
    traffic_add(&sender->endpoint->slot->received, taken, taken * stamp_bytes(stamp));
    return (int)taken;
}
