/* Sending packets, on any path. All of these need the sending endpoint's lock. */
#pragma once

#include "endpoint/shuttle.h"

/* Sends a packet, whose body is `head` and then `tail`. Somebody waits for such a packet, so it leaves at once unless
 * the peer is corked. If there is no room it queues a copy. */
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

/* The most data that fits one packet, behind any header. */
static inline size_t packet_data_limit(const struct peer *peer)
{
    return peer->body_limit - ONE_LINE_BODY;
}

/* For `push`, and for anyone while there is no backlog. Reserve gives NULL if there is no room; otherwise fill the
 * body and publish just that many bytes, with nothing sent in between. */
void *packet_reserve(struct peer *peer, size_t bytes);
void packet_publish(struct peer *peer, enum packet_kind kind, size_t bytes);

/* A stream of bytes that travels in as many packets as it takes, and in one if it is empty. */
struct packet_stream {
    enum packet_kind kind;
    size_t head_bytes;  /* of each packet, ahead of its share of the stream */
    size_t piece_bytes; /* the largest share; in a wide lane it may pass the limit of a packet */
    size_t bytes;
    void (*fill)(void *state, void *body, size_t offset, size_t bytes); /* writes a packet's head and share */
    bool avoids_shuttles;
};

/* As packet_reserve(), for a head and a share, which it may shorten. */
void *packet_reserve_piece(struct peer *peer, const struct packet_stream *stream, size_t *share);

/* For `push`: sends from *sent on, while there is room. Returns whether it has reached the end. */
static ALWAYS_INLINE bool packets_stream(struct peer *peer, struct packet_stream stream, size_t *sent, void *state)
{
    do {
        size_t bytes = min_size(stream.bytes - *sent, stream.piece_bytes);
        void *body = packet_reserve_piece(peer, &stream, &bytes);
        if (!body)
            return false;
        stream.fill(state, body, *sent, bytes);
        packet_publish(peer, stream.kind, stream.head_bytes + bytes);
        *sent += bytes;
    } while (*sent < stream.bytes);
    return true;
}

/* Over the network, packets sent in a row share one write, which leaves with the next turn. Between these two calls
 * nothing leaves early, and the second sends at once. */
void peer_cork(struct peer *peer);
void peer_flush(struct peer *peer);

/* Sends what waits in the endpoint's backlogs, as far as there is room. Returns whether anything left. */
bool backlogs_push(struct endpoint *endpoint);

/* Takes back an outgoing that has sent nothing yet. */
void outgoing_withdraw(struct outgoing *outgoing);

/* For a contact that is gone. Nothing but the endpoint may still point to its peers. */
void peers_forget(struct endpoint *endpoint, int process);

void peers_destroy(struct endpoint *endpoint);
