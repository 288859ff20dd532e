#include "protocol/rendezvous.h"

#include "base/copy.h"
#include "base/hooks.h"
#include "datatype/type_signature.h"
#include "protocol/pieces.h"
#include "protocol/shared_copy.h"
#include "protocol/stripes.h"
#include "transfer/packing.h"

struct clearance {
    token_t send;
    token_t receive;
    uint64_t bytes;
    uint64_t keeps_what_follows; /* the announcement */
};

/* The sender announces */

static struct announcement announcement_of(const struct request *send, enum reach reach)
{
    struct announcement made = {.envelope = send->envelope,
                                .bytes = buffer_bytes(&send->buffer),
                                .send = send->token,
                                .exposure = expose_buffer(&send->buffer, reach),
                                .claim = (int8_t)send->claim,
                                .offers_copy = send->claim != NO_CLAIM && shared_copy_is_offered(send)};
    if (is_checked(&send->envelope)) {
        const struct datatype *basic = send->buffer.type->basic;
        made.signature = type_signature(send->buffer.type, made.bytes);
        if (basic && basic->predefined)
            made.basic_type = (uint16_t)(uintptr_t)basic->handle;
    }
    return made;
}

static void begin_announcing(struct request *send)
{
    send->message_state = MESSAGE_ANNOUNCED;
    send->token = token_issue(send->peer, TOKEN_SEND, send);
    send->claim = NO_CLAIM;
    send->moved = 0;
}

bool rendezvous_announce_with_data(struct request *send)
{
    size_t bytes = buffer_bytes(&send->buffer);
    struct announcement *announcement = packet_reserve(send->peer, sizeof *announcement + bytes);
    if (!announcement)
        return false;
    begin_announcing(send);
    if (bytes > 0)
        piece_pack(send->peer, &send->buffer, 0, (char *)(announcement + 1), bytes);
    struct announcement made = announcement_of(send, REACH_NONE);
    made.has_data = true;
    *announcement = made;
    packet_publish(send->peer, PACKET_ANNOUNCE, sizeof *announcement + bytes);
    return true;
}

static bool announce_with_payload(struct request *send)
{
    begin_announcing(send);
    struct announcement announcement = announcement_of(send, REACH_UCX);
    if (connection_send_with_payload(connection_of(send->peer), PACKET_ANNOUNCE, &announcement,
                                     buffer_start(&send->buffer), announcement.bytes))
        return true;
    token_retire(send->endpoint, &send->token);
    send->message_state = MESSAGE_QUEUED;
    return false;
}

/* Where a payload cannot be sent along now, the receiver asks for stripes. */
bool rendezvous_announce(struct request *send, enum way proposed, enum reach reach)
{
    struct peer *peer = send->peer;
    if (proposed == WAY_FETCH && announce_with_payload(send))
        return true;
    struct announcement *announcement = packet_reserve(peer, sizeof *announcement);
    if (!announcement)
        return false;
    begin_announcing(send);
    if (proposed == WAY_MAPPED || proposed == WAY_KERNEL)
        send->claim = shared_copy_take_claim(send);
    *announcement = announcement_of(send, proposed == WAY_PACKETS ? REACH_NONE : reach);
    packet_publish(peer, PACKET_ANNOUNCE, sizeof *announcement);
    if (proposed == WAY_STAGED)
        return true;
    size_t bytes = buffer_bytes(&send->buffer);
    if (bytes > RING_BODY_LIMIT)
        peer_note_bulk(peer, bytes);
    if (peer->was_expecting && peer->has_wide_lane)
        pieces_send_ahead(send);
    return true;
}

/* The receiver accepts */

/* An announcement, as its receiver has it. */
struct announced {
    struct peer *from;
    const struct announcement *announcement;
    struct borrowed *payload; /* that came with it, or NULL */
    bool has_just_come;       /* so that what was sent ahead is still to come */
};

static void decline_payload(const struct peer *from, struct borrowed *payload)
{
    if (payload)
        worker_decline_payload(network_worker(from->endpoint->network), payload);
}

static COLD int compare_types(const struct request *receive, const struct announcement *announcement)
{
    uint32_t ours = type_signature(receive->buffer.type, receive->wanted);
    if (ours == 0 || ours == announcement->signature)
        return MPI_SUCCESS;
    const struct datatype *basic = datatype_predefined_or_null((MPI_Datatype)(uintptr_t)announcement->basic_type);
    return fail(MPI_ERR_TYPE, "the type signatures do not match: rank %d sent %s with tag %d, and it is received as %s",
                announcement->envelope.source, basic ? basic->name : "a mixture of types", announcement->envelope.tag,
                type_signature_name(receive->buffer.type));
}

static void take_data_that_came(struct request *receive, const struct announcement *announcement)
{
    release_sender(receive, 0);
    if (receive->wanted > 0)
        buffer_unpack(&receive->buffer, 0, announcement + 1, receive->wanted);
    request_complete(receive);
}

static void release_sender_after_copy(struct request *receive)
{
    counter_add(&receive->endpoint->slot->received.bytes, receive->wanted);
    release_sender(receive, receive->wanted);
}

static void read_stage(struct request *receive, const struct remote_memory *source)
{
    receive_take_part(receive, 0, (const void *)source->start, receive->wanted);
    release_sender_after_copy(receive);
    request_complete(receive);
}

static void ask_for_pieces(struct request *receive, bool keeps_what_follows)
{
    struct clearance clearance = {receive->partner, receive_token(receive), receive->wanted, keeps_what_follows};
    if (keeps_what_follows)
        receive->peer->receiving = receive;
    packet_send(receive->peer, PACKET_CLEAR, &clearance, sizeof clearance, NULL, 0);
}

static void copy_directly(struct request *receive, const struct remote_memory *source,
                          const struct announcement *announcement)
{
    if (!shared_copy_receive(receive, source, announcement)) {
        ask_for_pieces(receive, false); /* the sender may still write, so its pieces must be last */
        return;
    }
    release_sender_after_copy(receive);
    if (receive->moved == receive->wanted)
        receive_finish_moving(receive);
}

static void accept(struct request *receive, const struct announced *message)
{
    const struct announcement *announcement = message->announcement;
    receive_begin_moving(receive, message->from, &announcement->envelope, announcement->bytes);
    receive->partner = announcement->send;
    if (unlikely(announcement->signature) && receive->outcome.error == MPI_SUCCESS)
        receive->outcome.error = check_finding(receive->comm, compare_types(receive, announcement));
    if (announcement->has_data || receive->wanted == 0) {
        decline_payload(message->from, message->payload);
        take_data_that_came(receive, announcement);
        return;
    }

    bool wants_all = receive->wanted == announcement->bytes;
    struct remote_memory source = remote_memory_of(message->from, announcement->exposure, receive->wanted);
    enum way way = way_choose(&(struct transfer){.use = USE_RECEIVE,
                                                 .reach = source.reach,
                                                 .bytes = receive->wanted,
                                                 .here = &receive->buffer,
                                                 .request = receive,
                                                 .peer = message->from,
                                                 .has_payload = message->payload && wants_all});
    way_count(receive->endpoint, way);
    if (way != WAY_FETCH)
        decline_payload(message->from, message->payload);
    switch (way) {
    case WAY_STAGED:
        read_stage(receive, &source);
        break;
    case WAY_MAPPED:
    case WAY_KERNEL:
        copy_directly(receive, &source, announcement);
        break;
    case WAY_FETCH:
        stripes_fetch(receive, message->payload);
        break;
    case WAY_STRIPES:
        stripes_receive(receive);
        break;
    default:
        ask_for_pieces(receive, message->has_just_come && wants_all);
    }
}

void rendezvous_accept_arrival(struct request *receive, const struct arrival *arrival)
{
    accept(receive, &(struct announced){arrival->from, arrival_announcement(arrival), arrival->payload, false});
}

static void announced(struct peer *from, const void *body, size_t bytes)
{
    const struct announcement *announcement = body;
    if (unlikely(announcement->has_data && announcement->bytes != bytes - sizeof *announcement))
        packet_reject(from, "lacks the data that it announces");
    struct borrowed *payload = from->path == PATH_NETWORK ? connection_payload(from->connection) : NULL;
    from->receiving = NULL;
    struct posted *posted = matcher_take_posted(&from->endpoint->matcher, &announcement->envelope);
    if (posted) {
        accept(request_of_posted(posted), &(struct announced){from, announcement, payload, true});
        return;
    }
    struct arrival *arrival = arrival_create(from, &announcement->envelope, announcement->bytes, bytes);
    copy_data(arrival->body, announcement, bytes);
    arrival->announced = true;
    arrival->payload = payload;
    arrival_queue(arrival);
}

/* The sender hears back */

/* The receiver's last word on a send, after which nothing may name it. */
static struct request *send_answered(const struct peer *from, token_t token)
{
    struct request *send = token_object(from, TOKEN_SEND, token);
    token_retire(send->endpoint, &send->token);
    shared_copy_return_claim(send);
    return send;
}

static void received(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct receipt *receipt = body;
    struct request *send = send_answered(from, receipt->send);
    counter_add(&from->endpoint->slot->sent.bytes, receipt->bytes_copied);
    from->bytes_sent += receipt->bytes_copied - send->moved; /* what went ahead was dropped */
    if (receipt->bytes_copied && reach_of_buffer(from, &send->buffer) != REACH_STAGED)
        from->was_expecting = false;
    if (unlikely(send->message_state == MESSAGE_SHUT_OUT))
        outgoing_submit(from, pieces_aim(send, send->partner, 0, send->wanted));
    else
        request_complete(send);
}

static void cleared(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct clearance *clearance = body;
    struct request *send = send_answered(from, clearance->send);
    size_t first = clearance->keeps_what_follows ? send->moved : 0;
    if (unlikely(clearance->bytes > buffer_bytes(&send->buffer) || clearance->bytes < first))
        packet_reject(from, "asks for other bytes than were announced");
    send->message_state = MESSAGE_MOVING;
    from->was_expecting = clearance->keeps_what_follows;
    from->bytes_sent -= send->moved - first;
    if (first == clearance->bytes)
        request_complete(send);
    else
        outgoing_submit(from, pieces_aim(send, clearance->receive, first, clearance->bytes));
}

/* Cancelling. If the message has been matched meanwhile there is no answer, and the transfer goes on. */

void rendezvous_cancel(struct request *send)
{
    packet_send(send->peer, PACKET_CANCEL, &send->token, sizeof send->token, NULL, 0);
}

static void cancel_asked(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const token_t *send = body;
    struct arrival *arrival = arrival_announced_by(from, *send);
    if (!arrival)
        return;
    decline_payload(from, arrival->payload);
    arrival_take(from->endpoint, arrival);
    arrival_free(arrival);
    packet_send(from, PACKET_CANCELLED, send, sizeof *send, NULL, 0);
}

static void cancelled(struct peer *from, const void *body, size_t bytes UNUSED)
{
    struct request *send = send_answered(from, *(const token_t *)body);
    from->bytes_sent -= send->moved;
    send->outcome.cancelled = send->outcome.error == MPI_SUCCESS; /* or else it was withdrawn for a failure */
    request_complete(send);
}

void rendezvous_register_handlers(void)
{
    packet_register(PACKET_ANNOUNCE, announced, sizeof(struct announcement));
    packet_register(PACKET_RECEIVED, received, sizeof(struct receipt));
    packet_register(PACKET_CLEAR, cleared, sizeof(struct clearance));
    packet_register(PACKET_CANCEL, cancel_asked, sizeof(token_t));
    packet_register(PACKET_CANCELLED, cancelled, sizeof(token_t));
    shared_copy_register_handlers();
    stripes_register_handlers();
}
