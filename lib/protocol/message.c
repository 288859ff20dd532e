/* Eager messages, which leave without asking, and the choice between those and the others. */
#include "protocol/message.h"

#include "endpoint/throttle.h"
#include "protocol/pieces.h"
#include "protocol/rendezvous.h"
#include "protocol/shared_copy.h"

static ALWAYS_INLINE bool goes_in_one_packet(struct peer *peer, const struct buffer *buffer)
{
    size_t bytes = buffer_bytes(buffer);
    return (bytes <= KIB || bytes <= piece_bytes(peer, buffer)) && !peer_is_throttled(peer);
}

static bool is_in_a_burst(struct peer *peer)
{
    uint64_t turns = atomic_load_explicit(&peer->endpoint->turns, memory_order_relaxed); /* our own */
    peer->sends_since_turn = turns == peer->turns_at_last_send ? peer->sends_since_turn + 1 : 1;
    peer->turns_at_last_send = turns;
    return peer->sends_since_turn > 2;
}

/* Pieces spare a message the handshake. A direct copy is faster in a burst, and in a collective on shared cores. */
static bool goes_in_pieces(struct peer *peer, const struct request *send)
{
    size_t bytes = buffer_bytes(&send->buffer);
    if (bytes > EAGER_PIECES_LIMIT || peer_is_throttled(peer) || rendezvous_is_staged(send))
        return false;
    if (peer->path == PATH_NETWORK)
        return send->class == &blocking_send_class || bytes < RING_BODY_LIMIT || !buffer_is_contiguous(&send->buffer);
    bool is_crowded = send->envelope.context % SPACE_COUNT != SPACE_MESSAGES && thread_shares_its_core();
    return peer->has_wide_lane && (send->class == &blocking_send_class || !shared_copy_pays(peer, &send->buffer) ||
                                   (!is_crowded && !is_in_a_burst(peer)));
}

static bool push_eagerly(struct peer *peer, const struct envelope *envelope, const struct buffer *buffer)
{
    size_t bytes = buffer_bytes(buffer);
    struct envelope *body = packet_reserve(peer, sizeof *body + bytes);
    if (!body)
        return false;
    piece_pack(peer, buffer, 0, (char *)(body + 1), bytes);
    *body = *envelope; /* last, since the reader is polling its line */
    packet_publish(peer, PACKET_MESSAGE, sizeof *body + bytes);
    return true;
}

bool send_in_one_packet(struct peer *peer, struct envelope envelope, struct buffer buffer)
{
    return !peer_has_backlog(peer) && !is_checked(&envelope) && goes_in_one_packet(peer, &buffer) &&
           push_eagerly(peer, &envelope, &buffer);
}

static bool push_message(struct outgoing *outgoing, struct peer *peer)
{
    struct request *request = CONTAINER_OF(outgoing, struct request, outgoing);
    bool is_eager = goes_in_one_packet(peer, &request->buffer);
    request->synchronous |= is_checked(&request->envelope);
    if (!is_eager && !request->synchronous && goes_in_pieces(peer, request))
        return pieces_aim(request, 0, 0, buffer_bytes(&request->buffer))->push(outgoing, peer);
    if (!is_eager || request->synchronous)
        return rendezvous_announce(request, is_eager);
    if (!push_eagerly(peer, &request->envelope, &request->buffer))
        return false;
    request_complete(request);
    return true;
}

void send_start(struct request *request)
{
    request->outcome = EMPTY_OUTCOME;
    request->message_state = MESSAGE_QUEUED;
    request_set_state(request, REQUEST_ACTIVE);
    if (unlikely(!request->peer) ||
        (!request->synchronous && send_now(request->peer, request->envelope, &request->buffer))) {
        request_complete(request);
        return;
    }
    request->outgoing.push = push_message;
    outgoing_submit(request->peer, &request->outgoing);
}

/* This and receive_cancel() withdraw an active request if they still can; it then completes as cancelled. */
static void send_cancel(struct request *request)
{
    if (request_state(request) != REQUEST_ACTIVE)
        return;
    if (request->message_state == MESSAGE_ANNOUNCED) {
        rendezvous_cancel(request);
    } else if (request->message_state == MESSAGE_QUEUED) {
        outgoing_withdraw(&request->outgoing);
        request->outcome.cancelled = true;
        request_complete(request);
    }
}

void receive_arrival(struct request *request, struct arrival *arrival)
{
    request_set_state(request, REQUEST_ACTIVE);
    if (arrival->announced)
        rendezvous_accept(request, arrival->from, (const struct announcement *)(const void *)arrival->body, false);
    else
        receive_data(request, &arrival->unexpected.envelope, arrival->body, arrival->bytes);
    arrival_free(arrival);
}

void receive_from_nobody(struct request *request)
{
    request->outcome = OUTCOME_FROM_NOBODY;
    request_complete(request);
}

static void receive_cancel(struct request *request)
{
    if (request_state(request) != REQUEST_ACTIVE || request->message_state != MESSAGE_POSTED)
        return;
    matcher_unpost(&request->endpoint->matcher, &request->posted);
    request->outcome = EMPTY_OUTCOME;
    request->outcome.cancelled = true;
    request_complete(request);
}

static void message_arrived(struct peer *from, const void *body, size_t bytes)
{
    message_deliver(from->endpoint, from, body, bytes);
}

void messages_register_handlers(void)
{
    packet_register(PACKET_MESSAGE, message_arrived);
    lanes_register_handlers();
    throttle_register_handlers();
    pieces_register_handlers();
    rendezvous_register_handlers();
}

/* The two classes */

static int restart(struct request *request)
{
    if (request->class->is_send)
        send_start(request);
    else
        receive_start(request);
    return MPI_SUCCESS;
}

static int cancel(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    endpoint_lock(endpoint);
    (request->class->is_send ? send_cancel : receive_cancel)(request);
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
    return MPI_SUCCESS;
}

static void visit_send(const struct request *request, awaited_visitor *visit, void *state)
{
    visit(state, request->peer, &request->envelope, true);
}

static void visit_receive(const struct request *request, awaited_visitor *visit, void *state)
{
    const struct envelope *pattern = &request->posted.pattern;
    const struct peer *from = request->message_state == MESSAGE_POSTED ? NULL : request->peer;
    if (!from && request->comm && pattern->source >= 0) {
        const struct roster *senders =
            pattern->context & SPACE_LOCAL_SIDE ? request->comm->local : request->comm->remote;
        if (pattern->source < senders->size)
            from = peer_at(request->endpoint, comm_core_address(request->comm, senders, pattern->source));
    }
    visit(state, from, pattern, false);
}

const struct request_class send_class = {
    .start = restart, .visit_awaited = visit_send, .cancel = cancel, .is_send = true};
const struct request_class blocking_send_class = {.visit_awaited = visit_send};
const struct request_class receive_class = {.start = restart, .visit_awaited = visit_receive, .cancel = cancel};
