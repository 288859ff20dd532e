/* A peer is one endpoint's connection to another, made on first use. Packets to a peer arrive in the order sent, on
 * every path, and are handled under the receiving endpoint's lock. All of these need the sending endpoint's lock. */
#pragma once

#include "base/sanitizer.h"
#include "endpoint/endpoint.h"
#include "fifo/distance.h"
#include "fifo/mate.h"
#include "runtime/job.h"

enum path { PATH_THREAD, PATH_PROCESS, PATH_NETWORK };

enum packet_kind {
    PACKET_MESSAGE,  /* an envelope and its data */
    PACKET_LANE,     /* later packets come by a new lane */
    PACKET_THROTTLE, /* over the network, stands in for a FIFO's `crowded` flag */
    PACKET_ANNOUNCE,
    PACKET_CLEAR,
    PACKET_PIECE,
    PACKET_SHARE_COPY,
    PACKET_COPIED,
    PACKET_RECEIVED,
    PACKET_CANCEL,
    PACKET_CANCELLED,
    PACKET_STRIPES,
    PACKET_STRIPES_DONE,
    PACKET_NESTED, /* a schedule and a request of a sibling endpoint that it nests */
    PACKET_PARTITION_GO,
    PACKET_PARTITION_DATA,
    PACKET_RMA_TYPE, /* a piece of the next operation's target type */
    PACKET_RMA_OPERATION,
    PACKET_RMA_MORE,
    PACKET_RMA_ANSWER,
    PACKET_RMA_NOTICE,
    PACKET_KINDS,
};

static_assert((int)PACKET_KINDS <= STAMP_KINDS, "a stamp holds any kind");

struct peer {
    /* What a small message touches. */
    struct ring_writer writer; /* in our lane to it, or else in its inbox */
    struct doorbell *doorbell;
    struct ring_cursor *inbound; /* our place in its lane to us, or NULL */
    uint64_t turns_at_last_send;
    bool express; /* it has a lane, no backlog and no throttle */

    bool has_lane;
    bool has_wide_lane;
    bool throttled; /* it has asked us to keep our payloads */
    enum path path;
    address_t address;
    struct endpoint *endpoint; /* ours */
    struct mate *mate;         /* its process, unless over the network */
    size_t body_limit;         /* of one packet: 56 bytes for a header plus 8 or 64 KiB */
    long until_better_ring;    /* what it has yet to carry to earn one */
    struct fifo_slot *slot;    /* its inbox's, unless over the network */
    struct distance distance;
    int until_sample;           /* traffic until the distance is measured again */
    struct request *receiving;  /* where its current message in pieces goes, unless */
    struct arrival *assembling; /* no receive wants that yet */
    struct list backlog;
    struct list backlogged_link;   /* NULL unless it is in that list */
    struct list throttled_link;    /* NULL unless we have throttled it */
    struct connection *connection; /* over the network */
};

__attribute__((returns_nonnull)) struct peer *peer_at(struct endpoint *endpoint, address_t address);
void peers_destroy(struct endpoint *endpoint);

/* The body is aligned to 8 and is gone when the handler returns. A handler may send, and must not wait. */
typedef void packet_handler(struct peer *from, const void *body, size_t bytes);

void packet_dispatch(struct peer *from, unsigned kind, const void *body, size_t bytes);

/* Register before the first packet of that kind can arrive. Registering again is harmless. */
void packet_register(enum packet_kind kind, packet_handler *handler);

/* Sends a packet, whose body is `head` and then `tail`. If there is no room it queues a copy. */
void packet_send(struct peer *peer, enum packet_kind kind, const void *head, size_t head_bytes, const void *tail,
                 size_t tail_bytes);

/* Packets that are built in place, when there is room. `push` sends what it can and returns true when it has sent all,
 * after which it is never touched again, so it may free itself; otherwise it is called again in a later turn.
 * What is submitted or sent meanwhile waits behind it. */
struct outgoing {
    struct list link;
    bool (*push)(struct outgoing *outgoing, struct peer *peer);
};

void outgoing_submit(struct peer *peer, struct outgoing *outgoing);

static inline bool peer_has_backlog(const struct peer *peer)
{
    return !list_is_empty(&peer->backlog);
}

/* The most data that fits one packet, behind any header. */
static inline size_t packet_data_limit(const struct peer *peer)
{
    return peer->body_limit - ONE_LINE_BODY;
}

/* For `push`, and for anyone while there is no backlog. Reserve gives NULL if there is no room; otherwise fill the
 * body and publish just that many bytes, with nothing sent in between. */
void *packet_reserve(struct peer *peer, size_t bytes);
void packet_publish(struct peer *peer, enum packet_kind kind, size_t bytes);

/* Over the network, packets sent in a row share one write, which leaves with the next turn. Between these two calls
 * nothing leaves early, and the second sends at once. */
void peer_cork(struct peer *peer);
void peer_flush(struct peer *peer);

/* Sends what waits in the endpoint's backlogs, as far as there is room. Returns whether anything left. */
bool backlogs_push(struct endpoint *endpoint);

/* Takes back an outgoing that has sent nothing yet. */
void outgoing_withdraw(struct outgoing *outgoing);

/* For ThreadSanitizer: a packet from another process may be an answer to any that went to one. */
static ALWAYS_INLINE void peer_show_sending(const struct peer *peer)
{
    if (peer->path != PATH_THREAD)
        sanitizer_release(&job);
}

static ALWAYS_INLINE void peer_show_receiving(const struct peer *peer)
{
    if (peer->path != PATH_THREAD)
        sanitizer_acquire(&job);
}

/* Whether bulk data goes to it by way of memory. */
static inline bool peer_is_streamed_to(const struct peer *peer)
{
    return peer->has_wide_lane && peer->distance.is_far && streaming_pays;
}

COLD void peer_sample_distance(struct peer *peer);

/* For a large message that may pass by the ring: it counts towards a wide lane, and keeps the distance up to date. */
void peer_note_bulk(struct peer *peer, size_t bytes);

/* Whether it has asked us to keep our payloads until it wants them. */
bool peer_is_throttled(struct peer *peer);

/* Tells the senders to keep their payloads, from `culprit` on, and that they need no longer. */
void peers_throttle(struct peer *culprit);
void peers_release(struct endpoint *endpoint);

void peers_register_handlers(void);
