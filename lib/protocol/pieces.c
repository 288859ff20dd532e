#include "protocol/pieces.h"

#include "base/copy.h"
#include "protocol/delivery.h"
#include "transfer/packing.h"
#include "transfer/timing.h"

enum piece_kind {
    PIECE_EAGER,   /* the first one is matched by its envelope */
    PIECE_AHEAD,   /* of the message that was announced just before */
    PIECE_CLEARED, /* for the receive that it names */
};

/* Fills the packet's first line, so that the data starts on one. */
struct piece_header {
    struct envelope envelope;
    uint64_t kind;
    token_t receive;
    uint64_t offset;
    uint64_t total;
    uint64_t padding;
};

static_assert(sizeof(struct piece_header) == ONE_LINE_BODY, "the data starts on a line");

/* Sending */

struct piece_source {
    struct request *send;
    enum piece_kind kind;
};

static void fill_piece(void *state, void *body, size_t offset, size_t bytes)
{
    const struct piece_source *source = state;
    struct request *send = source->send;
    struct piece_header *header = body;
    piece_pack(send->peer, &send->buffer, offset, (char *)(header + 1), bytes);
    *header = (struct piece_header){send->envelope, source->kind, send->partner, offset, send->wanted, 0};
}

static bool is_exchange(const struct request *send)
{
    return !list_is_empty(&send->endpoint->matcher.posted);
}

/* Each piece costs a wait for its stores, but a receiver that is not sending too is idle during the first. So a long
 * message goes in about four, unless it is part of an exchange. */
static size_t bytes_for_each_piece(const struct request *send)
{
    size_t usual = piece_bytes(send->peer, &send->buffer);
    if (!send->peer->has_wide_lane || send->wanted <= RING_BODY_LIMIT)
        return usual;
    size_t quarter = round_up(send->wanted / 4, usual);
    if (!buffer_is_contiguous(&send->buffer))
        return min_size(quarter, packet_data_limit(send->peer));
    return min_size(is_exchange(send) ? round_up(send->wanted, usual) : quarter, LARGEST_PIECE);
}

/* Sends from `moved` up to `end`, while there is room. Returns whether it got there. Outside an exchange the reader
 * sets the pace, and it reads a far ring, which is written by way of memory, faster than a shuttle. */
static bool send_pieces(struct request *send, enum piece_kind kind, size_t end)
{
    struct packet_stream stream = {.kind = PACKET_PIECE,
                                   .head_bytes = sizeof(struct piece_header),
                                   .piece_bytes = bytes_for_each_piece(send),
                                   .bytes = end,
                                   .avoids_shuttles = send->class->is_blocking_send && !is_exchange(send),
                                   .fill = fill_piece};
    return packets_stream(send->peer, stream, &send->moved, &(struct piece_source){send, kind});
}

static bool push_pieces(struct outgoing *outgoing, struct peer *peer UNUSED)
{
    struct request *send = CONTAINER_OF(outgoing, struct request, outgoing);
    if (send_pieces(send, send->partner == NO_TOKEN ? PIECE_EAGER : PIECE_CLEARED, send->wanted)) {
        request_complete(send);
        return true;
    }
    if (send->moved > 0)
        send->message_state = MESSAGE_MOVING; /* it can no longer be cancelled */
    return false;
}

struct outgoing *pieces_aim(struct request *send, token_t receive, size_t first, size_t end)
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
    size_t room = lane->limit - lane->at.position;
    size_t for_small_messages = lane->at.capacity / 8;
    if (room <= for_small_messages)
        return;
    send->partner = NO_TOKEN;
    send->wanted = buffer_bytes(&send->buffer);
    send_pieces(send, PIECE_AHEAD, min_size(send->wanted, room - for_small_messages));
}

/* Receiving */

/* A message that no receive wants yet is put together aside, and then delivered like one that came whole. */
static void begin_eager_message(struct peer *from, const struct piece_header *header)
{
    if (unlikely(from->assembling || header->total > EAGER_LIMIT))
        packet_reject(from, "begins a message that cannot be taken");
    struct posted *posted = matcher_take_posted(&from->endpoint->matcher, &header->envelope);
    if (!posted) {
        from->assembling = arrival_create(from, &header->envelope, header->total, header->total);
        return;
    }
    from->receiving = request_of_posted(posted);
    receive_begin_moving(from->receiving, from, &header->envelope, header->total);
}

static void assemble(struct peer *from, size_t offset, const void *data, size_t bytes)
{
    struct arrival *arrival = from->assembling;
    if (unlikely(offset > arrival->bytes || bytes > arrival->bytes - offset))
        packet_reject(from, "lies outside its message");
    copy_data(arrival->body + offset, data, bytes);
    if (offset + bytes < arrival->bytes)
        return;
    from->assembling = NULL;
    struct posted *posted = matcher_take_posted(&from->endpoint->matcher, &arrival->unexpected.envelope);
    if (!posted) {
        arrival_queue(arrival);
        return;
    }
    receive_data(request_of_posted(posted), &arrival->unexpected.envelope, arrival->body, arrival->bytes);
    arrival_free(arrival);
}

/* What lies beyond a truncated receive is dropped. */
static void unpack_piece(struct request *receive, size_t offset, const void *data, size_t bytes)
{
    if (offset >= receive->wanted || bytes == 0)
        return;
    size_t fitting = min_size(bytes, receive->wanted - offset);
    uint64_t began = timing_begin_copy(receive);
    receive_take_part(receive, offset, data, fitting);
    if (began)
        timing_end_copy(receive, began, fitting);
}

static void piece_arrived(struct peer *from, const void *body, size_t body_bytes)
{
    const struct piece_header *header = body;
    size_t bytes = body_bytes - sizeof *header;
    if (header->kind == PIECE_AHEAD && !from->receiving)
        return;
    if (header->kind == PIECE_CLEARED)
        from->receiving = token_object(from, TOKEN_RECEIVE, header->receive);
    else if (header->kind == PIECE_EAGER && header->offset == 0)
        begin_eager_message(from, header);

    if (from->assembling) {
        assemble(from, header->offset, header + 1, bytes);
        return;
    }
    struct request *receive = from->receiving;
    if (unlikely(!receive))
        packet_reject(from, "continues a message that has not begun");
    unpack_piece(receive, header->offset, header + 1, bytes);
    if (header->offset + bytes == header->total) {
        from->receiving = NULL;
        receive_finish_moving(receive);
    }
}

void pieces_register_handlers(void)
{
    packet_register(PACKET_PIECE, piece_arrived, sizeof(struct piece_header));
}
