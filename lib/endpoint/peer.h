/* A peer is one endpoint's connection to another, made on first use. Packets to a peer arrive in the order sent, on
 * every path, and are handled under the receiving endpoint's lock. All of these need the sending endpoint's lock. */
#pragma once

#include "base/distance.h"
#include "base/sanitizer.h"
#include "endpoint/endpoint.h"
#include "fifo/mate.h"
#include "runtime/job.h"

/* What a ring must have carried before a better one is worth its memory. */
enum { PACKETS_FOR_A_LANE = 16, BYTES_FOR_A_WIDE_LANE = 64 * KIB };

enum path { PATH_THREAD, PATH_PROCESS, PATH_NETWORK };

struct peer {
    /* What a small message touches. */
    struct ring_writer writer; /* in our lane to it, or else in its inbox */
    struct doorbell *doorbell;
    struct ring_cursor *inbound; /* our place in its lane to us, or NULL */
    uint64_t turns_at_last_send;
    uint64_t bytes_sent;
    bool express; /* it has a lane, no backlog and no throttle */

    bool has_lane;
    bool has_wide_lane;
    bool throttled;     /* it has asked us to keep our payloads */
    bool was_expecting; /* our latest large message, and took it through the ring */
    enum path path;
    address_t address;
    struct endpoint *endpoint;      /* ours */
    struct mate *mate;              /* its process, unless over the network */
    size_t body_limit;              /* of one packet: 56 bytes for a header, and up to 64 KiB */
    long until_better_ring;         /* what it has yet to carry to earn one */
    struct fifo_slot *slot;         /* its inbox's, unless over the network */
    uint64_t received_at_last_send; /* packets, by our endpoint */
    uint64_t last_bulk;             /* our endpoint's bulk_bytes when it last got some */
    int wide_lanes_lost;
    struct shuttles *shuttles; /* or NULL; see shuttle.h */
    bool fills_shuttle;        /* the packet that has been reserved lies in one */
    struct distance distance;
    int until_sample;             /* traffic until the distance is measured again */
    unsigned sends_since_turn;    /* that could have been copied directly */
    struct request *receiving;    /* where its current message in pieces goes, unless */
    struct arrival *assembling;   /* no receive wants that yet */
    struct copy_timings *timings; /* or NULL; see transfer/timing.h */
    struct list backlog;
    uint64_t stalled_since, stalled_at_byte; /* when its ring was first found full, and `bytes_sent` then */
    struct list backlogged_link;             /* NULL unless it is in that list */
    struct list throttled_link;              /* NULL unless we have throttled it */
    struct connection *connection;           /* over the network */
    bool is_diverted;
};

__attribute__((returns_nonnull)) struct peer *peer_at(struct endpoint *endpoint, address_t address);

/* For a peer that has died, and has neither lanes nor a connection left. Its packets go to a ring that nobody reads,
 * and it seems crowded, so every message to it waits for an answer. */
void peer_divert(struct peer *peer);

/* One that is diverted and stands for nobody. */
__attribute__((returns_nonnull)) struct peer *peer_nowhere(struct endpoint *endpoint);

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

static ALWAYS_INLINE void count_sent(struct peer *peer, size_t body_bytes)
{
    traffic_add_packet(&peer->endpoint->slot->sent, body_bytes);
    peer->bytes_sent += body_bytes;
}

static ALWAYS_INLINE void note_partner(const struct peer *peer)
{
    atomic_store_explicit(&peer->endpoint->last_partner, peer->address, memory_order_relaxed); /* only sampled */
}

static ALWAYS_INLINE void count_received(const struct peer *peer, size_t body_bytes)
{
    traffic_add_packet(&peer->endpoint->slot->received, body_bytes);
    note_partner(peer);
}

/* Whether bulk data is best written to its lane in whole lines, which need not be fetched from its cache. */
static inline bool peer_is_far(const struct peer *peer)
{
    return peer->has_wide_lane && peer->distance.is_far && streaming_pays;
}

static inline bool peer_has_backlog(const struct peer *peer)
{
    return !list_is_empty(&peer->backlog);
}

static inline void peer_update_express(struct peer *peer)
{
    peer->express = peer->has_lane && !settings.checks && !peer->throttled && !peer_has_backlog(peer);
}
