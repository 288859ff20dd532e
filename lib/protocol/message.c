/* Messages that fit one packet, and the start of all others. */
#include "protocol/message.h"

#include "base/hooks.h"
#include "base/seed.h"
#include "endpoint/failures.h"
#include "endpoint/throttle.h"
#include "protocol/pieces.h"
#include "protocol/rendezvous.h"
#include "transfer/packing.h"

static ALWAYS_INLINE bool goes_in_one_packet(struct peer *peer, const struct buffer *buffer)
{
    size_t bytes = buffer_bytes(buffer);
    return (bytes <= KIB || bytes <= piece_bytes(peer, buffer)) && !peer_is_throttled(peer);
}

/* The reader is polling the first line, and would take it back while we waited for the others. */
static void fill_first_line_last(char *to, const char *from, size_t bytes)
{
    memcpy(to + ONE_LINE_MESSAGE, from + ONE_LINE_MESSAGE, bytes - ONE_LINE_MESSAGE);
    memcpy(to, from, ONE_LINE_MESSAGE);
}

static bool push_whole(struct peer *peer, const struct envelope *envelope, const struct buffer *buffer)
{
    size_t bytes = buffer_bytes(buffer);
    struct envelope *body = packet_reserve(peer, sizeof *body + bytes);
    if (!body)
        return false;
    if (bytes > ONE_LINE_MESSAGE && sizeof *body + bytes <= HANDFUL_OF_LINES && buffer_is_contiguous(buffer))
        fill_first_line_last((char *)(body + 1), buffer_start(buffer), bytes);
    else
        piece_pack(peer, buffer, 0, (char *)(body + 1), bytes);
    *body = *envelope;
    packet_publish(peer, PACKET_MESSAGE, sizeof *body + bytes);
    return true;
}

static COLD bool holds_back_messages(void)
{
    return thread_is_seeded() ? !seed_buffers_sends() : settings.checks != CHECKS_OFF;
}

/* Whether a standard send waits for its receive, as MPI allows. */
static ALWAYS_INLINE bool is_held_back(const struct envelope *envelope)
{
    return watching() && envelope->context % SPACE_COUNT == SPACE_MESSAGES && holds_back_messages();
}

bool send_in_one_packet(struct peer *peer, struct envelope envelope, void *base, MPI_Count count, struct datatype *type)
{
    const struct buffer buffer = {base, count, type};
    return !peer_has_backlog(peer) && !is_held_back(&envelope) && goes_in_one_packet(peer, &buffer) &&
           push_whole(peer, &envelope, &buffer);
}

static bool push_bulk(struct request *send)
{
    struct peer *peer = send->peer;
    struct transfer transfer = {.use = USE_SEND,
                                .reach = reach_of_buffer(peer, &send->buffer),
                                .bytes = buffer_bytes(&send->buffer),
                                .here = &send->buffer,
                                .request = send,
                                .peer = peer,
                                .may_precede_receive = !send->synchronous && !peer_is_throttled(peer),
                                .is_blocking = send->class->is_blocking_send};
    enum way way = way_choose(&transfer);
    if (way != WAY_EAGER)
        return rendezvous_announce(send, way, transfer.reach);
    way_count(send->endpoint, WAY_EAGER);
    struct outgoing *pieces = pieces_aim(send, NO_TOKEN, 0, transfer.bytes);
    return pieces->push(pieces, peer);
}

static bool push_message(struct outgoing *outgoing, struct peer *peer)
{
    struct request *send = CONTAINER_OF(outgoing, struct request, outgoing);
    if (is_held_back(&send->envelope))
        send->synchronous = true;
    if (!goes_in_one_packet(peer, &send->buffer))
        return push_bulk(send);
    if (send->synchronous)
        return rendezvous_announce_with_data(send);
    if (!push_whole(peer, &send->envelope, &send->buffer))
        return false;
    request_complete(send);
    return true;
}

static void complete_without_partner(struct request *request, uint64_t context)
{
    if (context_is_revoked(request->endpoint, context))
        request->outcome.error = MPIX_ERR_REVOKED;
    request_complete(request);
}

void receive_from_nobody(struct request *request)
{
    request->outcome = OUTCOME_FROM_NOBODY;
    complete_without_partner(request, request->posted.pattern.context);
}

void send_start(struct request *request)
{
    request->outcome = EMPTY_OUTCOME;
    request->message_state = MESSAGE_QUEUED;
    request_set_state(request, REQUEST_ACTIVE);
    if (unlikely(!request->peer)) {
        complete_without_partner(request, request->envelope.context);
        return;
    }
    if (!request->synchronous && send_now(request->peer, request->envelope, &request->buffer)) {
        request_complete(request);
        return;
    }
    request->outgoing.push = push_message;
    outgoing_submit(request->peer, &request->outgoing);
}

/* As receive_cancel() does for a receive. */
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
        rendezvous_accept_arrival(request, arrival);
    else
        receive_data(request, &arrival->unexpected.envelope, arrival->body, arrival->bytes);
    arrival_free(arrival);
}

void receive_cancel(struct request *request)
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
    packet_register(PACKET_MESSAGE, message_arrived, sizeof(struct envelope));
    lanes_register_handlers();
    throttle_register_handlers();
    pieces_register_handlers();
    rendezvous_register_handlers();
}

/* The two classes */

static int restart(struct request *request)
{
    if (request->class->is_send && request->peer && context_is_revoked(request->endpoint, request->envelope.context))
        request->peer = peer_nowhere(request->endpoint);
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
    if (request->class->is_send)
        send_cancel(request);
    else
        receive_cancel(request);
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
const struct request_class blocking_send_class = {.visit_awaited = visit_send, .is_blocking_send = true};
const struct request_class receive_class = {
    .start = restart, .visit_awaited = visit_receive, .cancel = cancel, .is_receive = true};
