/* A shuttle is a buffer that two peers pass to and fro, each time with the body of a long packet in it. The lane then
 * carries only a notice.
 *
 * A ring's lines cross between the caches twice, once to be written and once to be read. Whoever has just read a
 * shuttle has its lines already. Nobody waits for one: a sender that holds none uses the ring. All of this needs the
 * endpoint's lock. */
#pragma once

#include "endpoint/lane.h"

/* A shorter body's lines are claimed ahead in the ring, which costs less than a notice. */
enum { SMALLEST_SHUTTLED_BODY = 512, SHUTTLE_BODY_LIMIT = ONE_LINE_BODY + 32 * KIB };

struct shuttle_notice {
    uint64_t offset;
    uint32_t stamp;    /* of the packet in it */
    bool is_of_sender; /* it lies in the sender's segment, and not in the receiver's */
};

/* As reserve_in_ring() and publish_in_ring(). The first also gives NULL if there is no shuttle for such a body. */
void *reserve_in_shuttle(struct peer *peer, size_t bytes);
void publish_in_shuttle(struct peer *peer, enum packet_kind kind, size_t bytes);

/* Starts fetching it. */
struct packet *shuttle_of_notice(const struct peer *from, const struct shuttle_notice *notice);

/* Once its packet has been handled. */
void shuttle_keep(struct peer *from, struct packet *shuttle, size_t bytes);

/* A packet that has come by a lane. */
struct lane_packet {
    uint32_t stamp;
    const void *body;
    struct packet *shuttle; /* which holds it, or NULL */
};

/* The one at the reader's cursor, which has `stamp`. */
static ALWAYS_INLINE struct lane_packet lane_packet_at(const struct peer *from, const struct ring_cursor *reader,
                                                       uint32_t stamp)
{
    const void *body = ring_packet(reader, reader->position)->body;
    if (likely(stamp_kind(stamp) != PACKET_SHUTTLE))
        return (struct lane_packet){stamp, body, NULL};
    const struct shuttle_notice *notice = body;
    struct packet *shuttle = shuttle_of_notice(from, notice);
    return (struct lane_packet){notice->stamp, shuttle->body, shuttle};
}

static ALWAYS_INLINE void lane_packet_finish(struct peer *from, struct lane_packet packet)
{
    if (unlikely(packet.shuttle))
        shuttle_keep(from, packet.shuttle, stamp_bytes(packet.stamp));
}
