#include "protocol/rendezvous.h"

#include "datatype/type_signature.h"
#include "fifo/pool.h"
#include "protocol/delivery.h"
#include "protocol/pieces.h"
#include "protocol/shared_copy.h"
#include "protocol/stripes.h"
#include "protocol/way.h"

static_assert(sizeof(struct announcement) == ONE_LINE_BODY,
              "an announcement is one line, and leaves room for eager data");

struct clearance {
    uint64_t send_request;
    uint64_t receive_request;
    uint64_t bytes;
    uint64_t keeps_what_follows; /* the announcement */
};

static struct announcement announcement_of(struct request *send, bool offers_address, bool with_data)
{
    uint64_t start = offers_address ? (uintptr_t)buffer_start(&send->buffer) : 0;
    struct announcement made = {
        send->envelope, buffer_bytes(&send->buffer), request_token(send), start, send->claim, with_data, 0, 0};
    if (is_checked(&send->envelope)) {
        const struct datatype *basic = send->buffer.type->basic;
        made.signature = type_signature(send->buffer.type, made.bytes);
        made.basic_type = basic && basic->predefined ? (uint32_t)(uintptr_t)basic->handle : 0;
    }
    return made;
}

static bool announce_with_payload(struct request *send)
{
    send->claim = -1;
    struct announcement announcement = announcement_of(send, true, false);
    return settings.stripes <= 1 && announcement.bytes > packet_data_limit(send->peer) &&
           connection_offer(connection_of(send->peer), PACKET_ANNOUNCE, &announcement, buffer_start(&send->buffer),
                            announcement.bytes);
}

bool rendezvous_is_staged(const struct request *send)
{
    return send->peer->path == PATH_PROCESS && buffer_is_contiguous(&send->buffer) &&
           pool_holds(buffer_start(&send->buffer));
}

bool rendezvous_announce(struct request *send, bool with_data)
{
    struct peer *peer = send->peer;
    size_t bytes = buffer_bytes(&send->buffer), carried = with_data ? bytes : 0;
    send->moved = 0;
    bool is_for_network = !with_data && peer->path == PATH_NETWORK && buffer_is_contiguous(&send->buffer);
    if (is_for_network && announce_with_payload(send)) {
        send->message_state = MESSAGE_ANNOUNCED;
        return true;
    }
    struct announcement *announcement = packet_reserve(peer, sizeof *announcement + carried);
    if (!announcement)
        return false;
    send->message_state = MESSAGE_ANNOUNCED;
    bool is_staged = !with_data && rendezvous_is_staged(send);
    bool shares_copy = !with_data && !is_staged && shared_copy_pays(peer, &send->buffer);
    send->claim = shares_copy ? shared_copy_offer(send) : -1;
    if (carried)
        piece_pack(peer, &send->buffer, 0, (char *)(announcement + 1), carried);
    *announcement = announcement_of(send, shares_copy || is_for_network, with_data);
    if (is_staged) {
        announcement->start = (uint64_t)(buffer_start(&send->buffer) - pool.segment.base);
        announcement->claim = IS_STAGED;
    }
    packet_publish(peer, PACKET_ANNOUNCE, sizeof *announcement + carried);
    if (bytes > RING_BODY_LIMIT && !is_staged)
        peer_note_bulk(peer, bytes);
    if (peer->was_expecting && peer->has_wide_lane && !with_data && !is_staged)
        pieces_send_ahead(send);
    return true;
}

static void announced(struct peer *from, const void *body, size_t bytes)
{
    const struct announcement *announcement = body;
    struct announcement loaded;
    if (from->path == PATH_NETWORK && connection_payload(from->connection)) {
        loaded = *announcement;
        loaded.start = (uintptr_t)connection_payload(from->connection);
        loaded.claim = HAS_PAYLOAD;
        announcement = &loaded;
    }
    struct posted *posted = matcher_take_posted(&from->endpoint->matcher, &announcement->envelope);
    from->receiving = NULL;
    if (posted)
        rendezvous_accept(request_of_posted(posted), from, announcement, true);
    else
        arrival_keep(from, &announcement->envelope, announcement->bytes, true, announcement, bytes);
}

static void decline_payload(const struct peer *from, const struct announcement *announcement)
{
    if (announcement->claim == HAS_PAYLOAD)
        worker_decline_payload(network_worker(from->endpoint->network), (struct borrowed *)announcement->start);
}

static COLD int compare_types(const struct request *receive, const struct announcement *announcement)
{
    uint32_t ours = type_signature(receive->buffer.type, receive->wanted);
    if (ours == 0 || ours == announcement->signature)
        return MPI_SUCCESS;
    return fail(MPI_ERR_TYPE, "the type signatures do not match: rank %d sent %s with tag %d, and it is received as %s",
                announcement->envelope.source,
                announcement->basic_type ? datatype_predefined((MPI_Datatype)(uintptr_t)announcement->basic_type)->name
                                         : "a mixture of types",
                announcement->envelope.tag, type_signature_name(receive->buffer.type));
}

void rendezvous_accept(struct request *receive, struct peer *from, const struct announcement *announcement,
                       bool has_just_come)
{
    receive->message_state = MESSAGE_MOVING;
    receive->peer = from;
    receive->partner = announcement->send_request;
    receive->wanted = receive_accept(receive, &announcement->envelope, announcement->bytes);
    receive->moved = 0;
    if (unlikely(announcement->signature) && receive->outcome.error == MPI_SUCCESS)
        receive->outcome.error = compare_types(receive, announcement);
    bool both_contiguous = announcement->start && buffer_is_contiguous(&receive->buffer);
    bool may_copy = both_contiguous && from->mate && from->mate->reachable;

    if (announcement->claim == HAS_PAYLOAD && both_contiguous && receive->wanted == announcement->bytes) {
        stripes_fetch(receive, (struct borrowed *)announcement->start);
        return;
    }
    decline_payload(from, announcement);
    if (announcement->has_data || receive->wanted == 0) {
        release_sender(receive, 0);
        if (receive->wanted)
            buffer_unpack(&receive->buffer, 0, announcement + 1, receive->wanted);
        request_complete(receive);
    } else if (from->mate && announcement->claim == IS_STAGED) {
        const char *staged = from->mate->segment.base + announcement->start;
        if (receive->class->absorb)
            receive->class->absorb(receive, 0, staged, receive->wanted);
        else
            buffer_unpack(&receive->buffer, 0, staged, receive->wanted);
        counter_add(&receive->endpoint->slot->received.bytes, receive->wanted);
        release_sender(receive, receive->wanted);
        request_complete(receive);
    } else if (may_copy && way_is_direct(receive) &&
               shared_copy_receive(receive, announcement->start, announcement->claim)) {
        release_sender(receive, receive->wanted);
        if (receive->moved == receive->wanted)
            request_complete(receive);
    } else if (both_contiguous && from->path == PATH_NETWORK && receive->wanted > packet_data_limit(from)) {
        stripes_receive(receive);
    } else {
        /* After a refusal the sender may still write, so its pieces must be last. */
        bool was_refused = may_copy && !from->mate->reachable;
        struct clearance clearance = {receive->partner, request_token(receive), receive->wanted,
                                      has_just_come && !was_refused && receive->wanted == announcement->bytes};
        if (clearance.keeps_what_follows)
            from->receiving = receive;
        packet_send(from, PACKET_CLEAR, &clearance, sizeof clearance, NULL, 0);
    }
}

static void received(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct receipt *receipt = body;
    struct request *send = request_of_token(receipt->send_request);
    counter_add(&from->endpoint->slot->sent.bytes, receipt->bytes_copied);
    from->bytes_sent += receipt->bytes_copied - send->moved; /* what went ahead was dropped */
    if (receipt->bytes_copied && !rendezvous_is_staged(send))
        from->was_expecting = false;
    shared_copy_withdraw(send);
    if (unlikely(send->message_state == MESSAGE_SHUT_OUT))
        outgoing_submit(from, pieces_aim(send, send->partner, 0, send->wanted));
    else
        request_complete(send);
}

static void cleared(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct clearance *clearance = body;
    struct request *send = request_of_token(clearance->send_request);
    shared_copy_withdraw(send);
    send->message_state = MESSAGE_MOVING;
    from->was_expecting = clearance->keeps_what_follows;
    size_t first = clearance->keeps_what_follows ? send->moved : 0;
    from->bytes_sent -= send->moved - first;
    if (first == clearance->bytes)
        request_complete(send);
    else
        outgoing_submit(from, pieces_aim(send, clearance->receive_request, first, clearance->bytes));
}

/* Cancelling. If the message has been matched meanwhile there is no answer, and the transfer goes on. */

void rendezvous_cancel(struct request *send)
{
    struct receipt withdrawal = {request_token(send), 0};
    packet_send(send->peer, PACKET_CANCEL, &withdrawal, sizeof withdrawal, NULL, 0);
}

static void cancel_asked(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct receipt *withdrawal = body;
    struct arrival *arrival = arrival_announced_by(from, withdrawal->send_request);
    if (!arrival)
        return;
    decline_payload(from, (const struct announcement *)(const void *)arrival->body);
    arrival_take(from->endpoint, arrival);
    arrival_free(arrival);
    packet_send(from, PACKET_CANCELLED, withdrawal, sizeof *withdrawal, NULL, 0);
}

static void cancelled(struct peer *from, const void *body, size_t bytes)
{
    request_of_token(((const struct receipt *)body)->send_request)->outcome.cancelled = true;
    received(from, body, bytes);
}

void rendezvous_register_handlers(void)
{
    packet_register(PACKET_ANNOUNCE, announced);
    packet_register(PACKET_RECEIVED, received);
    packet_register(PACKET_CLEAR, cleared);
    packet_register(PACKET_CANCEL, cancel_asked);
    packet_register(PACKET_CANCELLED, cancelled);
    shared_copy_register_handlers();
    stripes_register_handlers();
}
