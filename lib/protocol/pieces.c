#include "protocol/pieces.h"

#include "protocol/delivery.h"
#include "protocol/way.h"

enum {
    SCATTERED_PIECE = 2 * KIB, /* gathering is slow enough for a near receiver to keep pace with small pieces */
    LARGEST_PIECE = 32 * KIB,
    SENT_AHEAD = 1, /* in place of a receive's token */
};

/* Fills the packet's first line, so that the data starts on one. */
struct piece_header {
    struct envelope envelope;
    uint64_t receive_request;
    uint64_t offset;
    uint64_t total;
    char padding[ONE_LINE_BODY - sizeof(struct envelope) - 3 * sizeof(uint64_t)];
};

size_t piece_bytes(const struct peer *peer, const struct buffer *buffer)
{
    bool stays_in_caches = peer->has_wide_lane && !peer_is_far(peer);
    return stays_in_caches && !buffer_is_contiguous(buffer) ? SCATTERED_PIECE : packet_data_limit(peer);
}

void piece_pack(struct peer *peer, const struct buffer *buffer, size_t offset, char *packed, size_t bytes)
{
    if (!peer_is_far(peer) || thread_shares_its_core() || bytes < SMALLEST_FAR_COPY) {
        buffer_pack(buffer, offset, packed, bytes);
        return;
    }
    __builtin_prefetch(packed + bytes + CACHE_LINE - 1); /* the line that lane_publish() will check */
    if (buffer_is_contiguous(buffer)) {
        way_copy_to_far_ring(peer, packed, buffer_start(buffer) + offset, bytes);
    } else {
        alignas(CACHE_LINE) char gathered[RING_BODY_LIMIT];
        buffer_pack(buffer, offset, gathered, bytes);
        way_copy_to_far_ring(peer, packed, gathered, bytes);
    }
}

static void fill_piece(void *state, void *body, size_t offset, size_t bytes)
{
    struct request *send = state;
    struct piece_header *header = body;
    send->message_state = MESSAGE_MOVING;
    piece_pack(send->peer, &send->buffer, offset, (char *)(header + 1), bytes);
    *header = (struct piece_header){
        .envelope = send->envelope, .receive_request = send->partner, .offset = offset, .total = send->wanted};
}

/* Sends from `moved` up to `end`, while there is room. Returns whether it got there. */
static bool send_pieces(struct request *send, size_t end)
{
    struct packet_stream stream = {PACKET_PIECE, sizeof(struct piece_header), piece_bytes(send->peer, &send->buffer),
                                   end, fill_piece};
    /* Each piece costs a wait for its stores, but a receiver that is not sending too is idle during the first. */
    bool is_plain = buffer_is_contiguous(&send->buffer), is_exchange = !list_is_empty(&send->endpoint->matcher.posted);
    size_t wanted = round_up(send->wanted / (is_plain && is_exchange ? 1 : 4), stream.piece_bytes);
    if (send->peer->has_wide_lane && send->wanted > RING_BODY_LIMIT)
        stream.piece_bytes = min_size(wanted, is_plain ? LARGEST_PIECE : packet_data_limit(send->peer));
    return packets_stream(send->peer, stream, &send->moved, send);
}

static bool push_pieces(struct outgoing *outgoing, struct peer *peer UNUSED)
{
    struct request *send = CONTAINER_OF(outgoing, struct request, outgoing);
    if (!send_pieces(send, send->wanted))
        return false;
    request_complete(send);
    return true;
}

struct outgoing *pieces_aim(struct request *send, uint64_t receive, size_t first, size_t end)
{
    send->partner = receive;
    send->moved = first;
    send->wanted = end;
    send->outgoing.push = push_pieces;
    return &send->outgoing;
}

void pieces_send_ahead(struct request *send)
{
    struct ring_writer *lane = &send->peer->writer;
    ring_refresh_limit(lane);
    size_t room = lane->limit - lane->at.position, spared = lane->at.capacity / 8; /* for small messages */
    if (room <= spared)
        return;
    send->partner = SENT_AHEAD;
    send->wanted = buffer_bytes(&send->buffer);
    send_pieces(send, min_size(send->wanted, room - spared));
    send->message_state = MESSAGE_ANNOUNCED;
}

/* A message that no receive wants yet is put together aside, and then delivered like one that came whole. */
static void begin_message(struct peer *from, const struct piece_header *header)
{
    struct posted *posted = matcher_take_posted(&from->endpoint->matcher, &header->envelope);
    if (!posted) {
        from->assembling = arrival_create(from, &header->envelope, header->total, header->total);
        return;
    }
    struct request *receive = from->receiving = request_of_posted(posted);
    receive->message_state = MESSAGE_MOVING;
    receive->peer = from;
    receive->wanted = receive_accept(receive, &header->envelope, header->total);
}

static void deliver_assembled(struct peer *from)
{
    struct arrival *arrival = from->assembling;
    from->assembling = NULL;
    struct posted *posted = matcher_take_posted(&from->endpoint->matcher, &arrival->unexpected.envelope);
    if (!posted) {
        arrival_queue(arrival);
        return;
    }
    receive_data(request_of_posted(posted), &arrival->unexpected.envelope, arrival->body, arrival->bytes);
    arrival_free(arrival);
}

static void piece_arrived(struct peer *from, const void *body, size_t body_bytes)
{
    const struct piece_header *header = body;
    size_t offset = header->offset, bytes = body_bytes - sizeof *header;
    bool is_last = offset + bytes == header->total;
    if (header->receive_request == SENT_AHEAD && !from->receiving)
        return;
    if (header->receive_request > SENT_AHEAD)
        from->receiving = request_of_token(header->receive_request);
    else if (header->receive_request != SENT_AHEAD && offset == 0)
        begin_message(from, header);
    if (from->assembling) {
        memcpy(from->assembling->body + offset, header + 1, bytes);
        if (is_last)
            deliver_assembled(from);
        return;
    }
    struct request *receive = from->receiving;
    size_t fitting = offset < receive->wanted ? min_size(bytes, receive->wanted - offset) : 0; /* it may be truncated */
    uint64_t began = way_begin_copy(receive);
    if (fitting && receive->class->absorb)
        receive->class->absorb(receive, offset, header + 1, fitting);
    else if (fitting)
        buffer_unpack(&receive->buffer, offset, header + 1, fitting);
    if (began)
        way_end_copy(receive, began, fitting);
    if (is_last) {
        from->receiving = NULL;
        request_complete(receive);
    }
}

void pieces_register_handlers(void)
{
    packet_register(PACKET_PIECE, piece_arrived);
}
