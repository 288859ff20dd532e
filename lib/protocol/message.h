/* Sending and receiving. All of these need the endpoint's lock, and any may complete its request before it returns. */
#pragma once

#include "protocol/delivery.h"

#include <string.h>

/* Their `start` restarts the transfer as it was aimed. */
extern const struct request_class send_class, blocking_send_class, receive_class;

/* Takes a later line of the lane from the reader's cache before it is needed: the next one if we take turns between
 * sends, since the reader is not polling it yet, and one further on in a stream, whose reader is close behind. */
static ALWAYS_INLINE void claim_line_ahead(struct peer *peer, struct ring_cursor at)
{
    uint64_t turns = atomic_load_explicit(&peer->endpoint->turns, memory_order_relaxed); /* our own */
    unsigned lines_ahead = turns == peer->turns_at_last_send ? 4 : 1;
    prefetch_for_write(ring_packet(&at, at.position + lines_ahead * CACHE_LINE));
    peer->turns_at_last_send = turns;
}

/* The whole of a small send to a busy peer on the node. False if the message is not of that kind. */
static ALWAYS_INLINE bool send_in_one_line(struct peer *peer, struct envelope envelope, const void *data, size_t bytes)
{
    struct ring_writer *writer = &peer->writer;
    if (unlikely(bytes > ONE_LINE_MESSAGE || !peer->express || !ring_has_room(writer, ONE_LINE_BODY)))
        return false;
    struct ring_cursor at = writer->at;
    char *body = ring_packet(&at, at.position)->body;
    *(struct envelope *)(void *)body = envelope;
    copy_small(body + sizeof envelope, data, bytes);
    peer_show_sending(peer);
    lane_publish(writer, at, PACKET_MESSAGE, sizeof envelope + bytes);
    doorbell_ring(peer->doorbell);
    claim_line_ahead(peer, at);
    count_sent(peer, sizeof envelope + bytes);
    return true;
}

/* The buffer comes in registers. Copying it through memory would wait for all earlier stores, such as a last packet's.
 */
bool send_in_one_packet(struct peer *peer, struct envelope envelope, void *base, MPI_Count count,
                        struct datatype *type);

/* Sends a standard-mode message with no request, if it can go at once. If not, use send_start(). */
static ALWAYS_INLINE bool send_now(struct peer *peer, struct envelope envelope, const struct buffer *buffer)
{
    if (likely(buffer_is_contiguous(buffer) &&
               send_in_one_line(peer, envelope, buffer_start(buffer), buffer_bytes(buffer))))
        return true;
    return send_in_one_packet(peer, envelope, buffer->base, buffer->count, buffer->type);
}

/* Aiming takes no reference to the type. With a NULL peer or from MPI_PROC_NULL, the transfer does nothing. */
static ALWAYS_INLINE void send_aim(struct request *request, struct peer *peer, struct envelope envelope,
                                   const struct buffer *buffer)
{
    request->peer = peer;
    request->envelope = envelope;
    request->buffer = *buffer;
    request->is_at_hand = false;
}

static ALWAYS_INLINE void receive_aim(struct request *request, struct envelope pattern, const struct buffer *buffer)
{
    request->posted.pattern = pattern;
    request->buffer = *buffer;
}

/* Each makes an aimed request active, with a fresh outcome. It may be started again once it is done. */
void send_start(struct request *request);
static ALWAYS_INLINE void receive_start(struct request *request);

/* Starts a request that has its buffer on a message that was taken, and frees the arrival. */
void receive_arrival(struct request *request, struct arrival *arrival);

void receive_from_nobody(struct request *request);

/* Withdraws an active receive if it still can; it then completes as cancelled. */
void receive_cancel(struct request *request);

static ALWAYS_INLINE void receive_start(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    if (unlikely(request->posted.pattern.source == MPI_PROC_NULL)) {
        receive_from_nobody(request);
        return;
    }
    struct arrival *arrival = arrival_find(endpoint, &request->posted.pattern);
    if (unlikely(arrival)) {
        arrival_take(endpoint, arrival);
        receive_arrival(request, arrival);
        return;
    }
    request->message_state = MESSAGE_POSTED;
    request_set_state(request, REQUEST_ACTIVE);
    matcher_post(&endpoint->matcher, &request->posted);
}

void messages_register_handlers(void);
