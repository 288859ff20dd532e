#include "protocol/stripes.h"

#include "base/memory.h"
#include "protocol/announcement.h"

enum { SMALLEST_STRIPE = 256 * KIB, LARGEST_PIECE = 1024 * MIB };

struct fifo_set {
    int32_t count;
    int32_t first;
    int32_t stride;
};

enum role { FETCHING, RECEIVING, SENDING };

/* One side of a transfer. It outlives its request while spare FIFOs are still needed. */
struct striped {
    struct list link;
    enum role role;
    struct request *request; /* NULL once it has completed */
    struct peer *peer;
    struct fifo_set fifos;

    /* For STRIPES_DONE. A side has a token for as long as it awaits the other's. */
    token_t token;
    token_t partner; /* the receiver learns it from that packet */

    unsigned pending;
    struct landing landing;
};

struct invitation {
    token_t send;
    token_t striped; /* NO_TOKEN if no spare FIFO takes part */
    uint64_t landing;
    uint64_t bytes;
    struct fifo_set fifos;
};

struct farewell {
    token_t yours;
    token_t mine;
};

static int fifo_in(struct fifo_set fifos, size_t turn)
{
    return fifos.first + (int)(turn % (size_t)fifos.count) * fifos.stride;
}

static struct striped *new_striped(struct request *request, enum role role, size_t stripes)
{
    struct network *network = request->endpoint->network;
    struct striped *striped = allocate_zeroed(1, sizeof *striped);
    striped->role = role;
    striped->request = request;
    striped->peer = request->peer;
    int count = (int)max_size(1, min_size(stripes, (size_t)network->fifo_count));
    striped->fifos = (struct fifo_set){count, request->endpoint->index, network->fifo_stride};
    list_append(&network->striped, &striped->link);
    return striped;
}

void stripes_fetch(struct request *receive, struct borrowed *payload)
{
    struct striped *striped = new_striped(receive, FETCHING, 1);
    striped->landing = (struct landing){buffer_start(&receive->buffer), receive->wanted};
    worker_fetch_payload(network_worker(receive->endpoint->network), payload, &striped->landing);
    network_expect_events(receive->endpoint->network);
}

void stripes_receive(struct request *receive)
{
    size_t stripes = min_size((size_t)settings.stripes, receive->wanted / SMALLEST_STRIPE);
    struct striped *striped = new_striped(receive, RECEIVING, stripes);
    if (striped->fifos.count > 1)
        striped->token = token_issue(receive->peer, TOKEN_STRIPES, striped);
    striped->landing = (struct landing){buffer_start(&receive->buffer), receive->wanted};
    struct invitation invitation = {receive->partner, striped->token, landing_open(&striped->landing), receive->wanted,
                                    striped->fifos};
    packet_send(receive->peer, PACKET_STRIPES, &invitation, sizeof invitation, NULL, 0);
    endpoint_wake(receive->endpoint); /* a sleeper has not armed the spares */
}

static bool fifo_set_is_valid(struct fifo_set fifos)
{
    if (fifos.count < 1 || fifos.count > MAX_STRIPES || fifos.first < 0 || fifos.stride < 0)
        return false;
    return fifos.first + (int64_t)(fifos.count - 1) * fifos.stride < MAX_FIFOS;
}

static void invited(struct peer *from, const void *body, size_t body_bytes UNUSED)
{
    const struct invitation *invitation = body;
    struct request *send = token_object(from, TOKEN_SEND, invitation->send);
    size_t bytes = invitation->bytes;
    if (unlikely(from->path != PATH_NETWORK || !buffer_is_contiguous(&send->buffer) || bytes == 0 ||
                 bytes > buffer_bytes(&send->buffer) || !fifo_set_is_valid(invitation->fifos)))
        packet_reject(from, "asks for stripes that cannot be sent");
    token_retire(send->endpoint, &send->token);
    send->message_state = MESSAGE_MOVING;

    size_t stripes = (size_t)invitation->fifos.count;
    size_t piece_bytes = min_size(round_up(bytes, stripes) / stripes, LARGEST_PIECE);
    size_t pieces = round_up(bytes, piece_bytes) / piece_bytes;
    struct striped *striped = new_striped(send, SENDING, stripes);
    striped->partner = invitation->striped;
    if (striped->partner != NO_TOKEN)
        striped->token = token_issue(from, TOKEN_STRIPES, striped);
    for (size_t piece = 0; piece < pieces; piece++) {
        size_t offset = piece * piece_bytes;
        struct stripe stripe = {invitation->landing, offset};
        address_t to = address_of(address_process(from->address), fifo_in(invitation->fifos, piece));
        worker_send_stripe(worker_at(fifo_in(striped->fifos, piece)), to, stripe, buffer_start(&send->buffer) + offset,
                           min_size(piece_bytes, bytes - offset), &striped->pending);
    }
}

static void say_farewell(const struct striped *striped)
{
    if (striped->partner == NO_TOKEN)
        return;
    struct farewell farewell = {striped->partner, striped->token};
    packet_send(striped->peer, PACKET_STRIPES_DONE, &farewell, sizeof farewell, NULL, 0);
}

static void partner_finished(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct farewell *farewell = body;
    struct striped *striped = token_object(from, TOKEN_STRIPES, farewell->yours);
    token_retire(from->endpoint, &striped->token);
    striped->partner = farewell->mine;
}

static void complete_request(struct striped *striped)
{
    struct request *request = striped->request;
    striped->request = NULL;
    if (striped->role == FETCHING)
        release_sender(request, request->wanted);
    else if (striped->role == SENDING)
        say_farewell(striped);
    request_complete(request);
}

static bool advance(struct striped *striped)
{
    bool happened = false;
    for (int spare = 1; spare < striped->fifos.count; spare++)
        happened |= worker_poll(worker_at(fifo_in(striped->fifos, (size_t)spare)), NULL, NULL);
    if (striped->pending || striped->landing.missing)
        return happened;
    if (striped->request) {
        complete_request(striped);
        happened = true;
    }
    if (striped->token != NO_TOKEN)
        return happened;
    if (striped->role == RECEIVING)
        say_farewell(striped);
    list_remove(&striped->link);
    free(striped);
    return true;
}

bool stripes_turn(struct network *network)
{
    bool happened = false;
    LIST_FOR_EACH (link, &network->striped)
        happened |= advance(CONTAINER_OF(link, struct striped, link));
    return happened;
}

bool stripes_arm(struct network *network)
{
    LIST_FOR_EACH (link, &network->striped) {
        struct fifo_set fifos = CONTAINER_OF(link, struct striped, link)->fifos;
        for (int spare = 1; spare < fifos.count; spare++)
            if (!worker_arm(worker_at(fifo_in(fifos, (size_t)spare))))
                return false;
    }
    return true;
}

bool stripes_use_spares(const struct network *network)
{
    LIST_FOR_EACH (link, &network->striped)
        if (CONTAINER_OF(link, struct striped, link)->fifos.count > 1)
            return true;
    return false;
}

void stripes_discard(struct network *network)
{
    LIST_FOR_EACH (link, &network->striped)
        free(link);
}

void stripes_register_handlers(void)
{
    packet_register(PACKET_STRIPES, invited, sizeof(struct invitation));
    packet_register(PACKET_STRIPES_DONE, partner_finished, sizeof(struct farewell));
}
