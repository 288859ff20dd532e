#include "protocol/shared_copy.h"

#include "protocol/way.h"
#include "runtime/machine.h"

#include <errno.h>
#include <string.h>

enum { SMALLEST_PIECE = 16 * KIB, PIECES_WANTED = 16, SENDER_SHIFT = 32 };
static_assert(COPY_CLAIMS == 32, "claims_in_use has a bit for each");

struct copy_invitation {
    uint64_t send_request;
    uint64_t receive_request;
    uint64_t start;
    uint64_t bytes;
};

struct copy_report {
    uint64_t receive_request;
    uint64_t bytes;
};

/* One side's view of the copy. */
struct copy {
    struct peer *peer;
    bool sending;
    char *ours;
    uintptr_t theirs;
    size_t bytes;
};

/* Its source and its copy do not fit in the caches together, so it comes from memory and goes back there. */
static bool outgrows_caches(size_t bytes)
{
    return bytes >= machine.last_cache_bytes / 2;
}

/* To a far core the ring is faster, since it goes by way of memory, unless a direct copy would too or the ranks must
 * take turns on their cores. Between processes the kernel pins each page, so the receiver finds out which is faster,
 * but for a shared core, where the ring lets the sender go on. */
bool shared_copy_pays(const struct peer *peer, const struct buffer *buffer)
{
    if (peer->path == PATH_NETWORK || !peer->mate->reachable || !buffer_is_contiguous(buffer))
        return false;
    if (peer->path == PATH_THREAD)
        return thread_shares_its_core() || !peer_is_far(peer) || outgrows_caches(buffer_bytes(buffer));
    return !peer->has_wide_lane || (way_is_learnt(peer, buffer_bytes(buffer)) && !thread_shares_its_core());
}

int shared_copy_offer(const struct request *send)
{
    struct endpoint *endpoint = send->endpoint;
    if (buffer_bytes(&send->buffer) < 2 * SMALLEST_PIECE || send->peer->address == endpoint->address ||
        endpoint->claims_in_use == UINT32_MAX)
        return -1;
    int claim = __builtin_ctz(~endpoint->claims_in_use);
    endpoint->claims_in_use |= 1U << claim;
    /* Relaxed: the announcement's stamp publishes it. */
    atomic_store_explicit(&endpoint->slot->copy_claims[claim], 0, memory_order_relaxed);
    return claim;
}

void shared_copy_withdraw(struct request *send)
{
    if (send->claim >= 0)
        send->endpoint->claims_in_use &= ~(1U << send->claim);
    send->claim = -1;
}

/* False if the other process has shut us out. */
static bool copy_part(const struct copy *copy, size_t offset, size_t bytes)
{
    char *ours = copy->ours + offset;
    uintptr_t theirs = copy->theirs + offset;
    struct mate *mate = copy->peer->mate;
    char *to = copy->sending ? (char *)theirs : ours, *from = copy->sending ? ours : (char *)theirs;
    if (copy->peer->path == PATH_THREAD && streaming_pays && outgrows_caches(copy->bytes))
        copy_by_way_of_memory(to, from, bytes, KEEP_REST_OF_LINE);
    else if (copy->peer->path == PATH_THREAD)
        memcpy(to, from, bytes);
    else if (copy->sending ? mate_write(mate, theirs, ours, bytes) : mate_read(mate, ours, theirs, bytes))
        return true;
    else if (errno == EPERM)
        return false;
    else
        die("cannot copy a message of %zu bytes %s process %d: %s; check both buffers, or set WEFT_DIRECT_COPY=off",
            copy->bytes, copy->sending ? "to" : "from", job_rank_of(mate->process), strerror(errno));
    return true;
}

static const size_t refused = SIZE_MAX;

/* Returns the bytes that this side copied, or `refused`. */
static size_t copy_pieces(const struct copy *copy, _Atomic uint64_t *claims)
{
    size_t piece_bytes = max_size(SMALLEST_PIECE, round_up(copy->bytes / PIECES_WANTED, SEGMENT_PAGE));
    size_t pieces = round_up(copy->bytes, piece_bytes) / piece_bytes, copied = 0;
    for (;;) {
        /* Relaxed: the word only shares out pieces. The packets that follow order the data. */
        uint64_t taken =
            atomic_fetch_add_explicit(claims, UINT64_C(1) << (copy->sending ? SENDER_SHIFT : 0), memory_order_relaxed);
        size_t from_front = (uint32_t)taken, from_back = taken >> SENDER_SHIFT;
        if (from_front + from_back >= pieces)
            return copied;
        size_t offset = (copy->sending ? pieces - 1 - from_back : from_front) * piece_bytes;
        size_t bytes = min_size(piece_bytes, copy->bytes - offset);
        if (!copy_part(copy, offset, bytes))
            return refused;
        copied += bytes;
    }
}

bool shared_copy_receive(struct request *receive, uintptr_t start, int claim)
{
    struct peer *from = receive->peer;
    struct copy copy = {from, false, buffer_start(&receive->buffer), start, receive->wanted};
    counter_add(&receive->endpoint->slot->received.bytes, copy.bytes);
    receive->moved = copy.bytes;
    if (receive->class->absorb && from->path == PATH_THREAD) {
        receive->class->absorb(receive, 0, (const void *)start, copy.bytes);
        return true;
    }
    struct copy_invitation invitation = {receive->partner, request_token(receive), (uintptr_t)copy.ours, copy.bytes};
    if (claim >= 0)
        packet_send(from, PACKET_SHARE_COPY, &invitation, sizeof invitation, NULL, 0);
    uint64_t began = way_begin_copy(receive);
    size_t copied = claim >= 0                        ? copy_pieces(&copy, &from->slot->copy_claims[claim])
                    : copy_part(&copy, 0, copy.bytes) ? copy.bytes
                                                      : refused;
    receive->moved = copied == refused ? 0 : copied;
    if (began)
        way_end_copy(receive, began, receive->moved);
    return copied != refused;
}

static void invited(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct copy_invitation *invitation = body;
    struct request *send = request_of_token(invitation->send_request);
    struct copy copy = {from, true, buffer_start(&send->buffer), invitation->start, invitation->bytes};
    send->message_state = MESSAGE_MOVING;
    struct copy_report report = {invitation->receive_request,
                                 copy_pieces(&copy, &send->endpoint->slot->copy_claims[send->claim])};
    if (report.bytes == refused) {
        send->message_state = MESSAGE_SHUT_OUT;
        send->partner = invitation->receive_request;
        send->wanted = invitation->bytes;
    } else if (report.bytes) {
        packet_send(from, PACKET_COPIED, &report, sizeof report, NULL, 0);
    }
}

static void sender_copied(struct peer *from UNUSED, const void *body, size_t bytes UNUSED)
{
    const struct copy_report *report = body;
    struct request *receive = request_of_token(report->receive_request);
    receive->moved += report->bytes;
    if (receive->moved == receive->wanted) /* or else we were shut out, and pieces will follow */
        request_complete(receive);
}

void shared_copy_register_handlers(void)
{
    packet_register(PACKET_SHARE_COPY, invited);
    packet_register(PACKET_COPIED, sender_copied);
}
