#include "protocol/shared_copy.h"

#include "protocol/delivery.h"
#include "scheduler/ready.h"
#include "transfer/timing.h"

enum { SMALLEST_PIECE = 16 * KIB, PIECES_WANTED = 16, SENDER_SHIFT = 32 };
static_assert(COPY_CLAIMS == 32, "claims_in_use has a bit for each");

struct copy_invitation {
    token_t send;
    token_t receive;
    struct exposure destination;
    uint64_t bytes;
};

struct copy_report {
    token_t receive;
    uint64_t bytes;
};

/* A far reader takes the lines of the sender's buffer away, and the program's next stores fetch them back one by one.
 * Whole lines are written much faster. With a core to itself, a rank sends such data through the ring. */
bool shared_copy_is_offered(const struct request *send)
{
    return send->is_at_hand && send->peer->path == PATH_THREAD && wakeup_is_far(&send->peer->doorbell->wakeup);
}

int shared_copy_take_claim(const struct request *send)
{
    struct endpoint *endpoint = send->endpoint;
    if (buffer_bytes(&send->buffer) < 2 * SMALLEST_PIECE || send->peer->address == endpoint->address ||
        endpoint->claims_in_use == UINT32_MAX)
        return NO_CLAIM;
    int claim = __builtin_ctz(~endpoint->claims_in_use);
    endpoint->claims_in_use |= 1U << claim;
    /* Relaxed: the announcement's stamp publishes it. */
    atomic_store_explicit(&endpoint->slot->copy_claims[claim], 0, memory_order_relaxed);
    return claim;
}

void shared_copy_return_claim(struct request *send)
{
    if (send->claim != NO_CLAIM)
        send->endpoint->claims_in_use &= ~(1U << send->claim);
    send->claim = NO_CLAIM;
}

enum end { FRONT, BACK };

struct piece {
    size_t offset;
    size_t bytes;
};

/* Takes the next piece from one end of a message. False once the two sides have met. */
static bool claim_piece(_Atomic uint64_t *claim, enum end end, size_t total, struct piece *piece)
{
    size_t usual = max_size(SMALLEST_PIECE, round_up(total / PIECES_WANTED, SEGMENT_PAGE));
    size_t count = round_up(total, usual) / usual;
    uint64_t one = end == FRONT ? 1 : UINT64_C(1) << SENDER_SHIFT;
    /* Relaxed: the word only shares out pieces. The packets that follow order the data. */
    uint64_t taken = atomic_fetch_add_explicit(claim, one, memory_order_relaxed);
    size_t from_front = (uint32_t)taken;
    size_t from_back = taken >> SENDER_SHIFT;
    if (from_front + from_back >= count)
        return false;
    size_t number = end == FRONT ? from_front : count - 1 - from_back;
    piece->offset = number * usual;
    piece->bytes = min_size(usual, total - piece->offset);
    return true;
}

/* The receiver */

static bool read_alone(struct request *receive, const struct remote_memory *source)
{
    if (!remote_read(source, 0, buffer_start(&receive->buffer), source->bytes))
        return false;
    receive->moved = source->bytes;
    return true;
}

static bool read_from_front(struct request *receive, const struct remote_memory *source, _Atomic uint64_t *claim)
{
    char *start = buffer_start(&receive->buffer);
    struct piece piece;
    while (claim_piece(claim, FRONT, source->bytes, &piece)) {
        if (!remote_read(source, piece.offset, start + piece.offset, piece.bytes))
            return false;
        receive->moved += piece.bytes;
    }
    return true;
}

static void invite_sender(struct request *receive)
{
    enum reach reach = reach_of_buffer(receive->peer, &receive->buffer);
    struct copy_invitation invitation = {.send = receive->partner,
                                         .receive = receive_token(receive),
                                         .destination = expose_buffer(&receive->buffer, reach),
                                         .bytes = receive->wanted};
    packet_send(receive->peer, PACKET_SHARE_COPY, &invitation, sizeof invitation, NULL, 0);
}

bool shared_copy_receive(struct request *receive, const struct remote_memory *source,
                         const struct announcement *announcement)
{
    int8_t claim = announcement->claim;
    if (receive->class->absorb && source->reach == REACH_MAPPED) {
        receive->class->absorb(receive, 0, (const void *)source->start, source->bytes);
        receive->moved = source->bytes;
        return true;
    }
    if (claim != NO_CLAIM)
        invite_sender(receive);
    if (announcement->offers_copy)
        return true;
    uint64_t began = timing_begin_copy(receive);
    bool has_copied;
    if (claim == NO_CLAIM)
        has_copied = read_alone(receive, source);
    else
        has_copied = read_from_front(receive, source, &receive->peer->slot->copy_claims[claim]);
    if (!has_copied)
        receive->moved = 0;
    if (began)
        timing_end_copy(receive, began, receive->moved);
    return has_copied;
}

static void sender_copied(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct copy_report *report = body;
    struct request *receive = token_object(from, TOKEN_RECEIVE, report->receive);
    receive->moved += report->bytes;
    if (receive->moved == receive->wanted) /* or else we were shut out, and pieces will follow */
        receive_finish_moving(receive);
}

/* The sender */

static bool write_from_back(const struct request *send, const struct remote_memory *destination, size_t *copied)
{
    const char *start = buffer_start(&send->buffer);
    struct piece piece;
    while (claim_piece(&send->endpoint->slot->copy_claims[send->claim], BACK, destination->bytes, &piece)) {
        if (!remote_write(destination, piece.offset, start + piece.offset, piece.bytes))
            return false;
        *copied += piece.bytes;
    }
    return true;
}

static void invited(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct copy_invitation *invitation = body;
    struct request *send = token_object(from, TOKEN_SEND, invitation->send);
    if (unlikely(send->claim == NO_CLAIM))
        packet_reject(from, "asks for a copy that was not proposed");
    send->message_state = MESSAGE_MOVING;
    struct remote_memory destination = remote_memory_of(from, invitation->destination, invitation->bytes);
    if (destination.reach != REACH_MAPPED && destination.reach != REACH_KERNEL) /* the receiver then copies it all */
        return;
    size_t copied = 0;
    if (!write_from_back(send, &destination, &copied)) {
        send->message_state = MESSAGE_SHUT_OUT;
        send->partner = invitation->receive;
        send->wanted = invitation->bytes;
    } else if (copied > 0) {
        struct copy_report report = {invitation->receive, copied};
        packet_send(from, PACKET_COPIED, &report, sizeof report, NULL, 0);
    }
}

void shared_copy_register_handlers(void)
{
    packet_register(PACKET_SHARE_COPY, invited, NEVER_OVER_NETWORK);
    packet_register(PACKET_COPIED, sender_copied, NEVER_OVER_NETWORK);
}
