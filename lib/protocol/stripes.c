#include "protocol/stripes.h"

#include "base/memory.h"
#include "net/worker.h"
#include "protocol/delivery.h"

enum { SMALLEST_STRIPE = 256 * KIB, LARGEST_PIECE = 1024 * MIB };

struct fifo_set {
    int32_t count;
    int32_t first;
    int32_t stride;
};

/* One side of a transfer. It outlives its request while spare FIFOs are still needed. */
struct striped {
    struct list link;
    struct request *request; /* NULL once it has completed */
    struct peer *peer;
    struct fifo_set fifos;
    bool sending;
    bool shakes_hands;
    bool is_fetch;
    uint64_t partner; /* the other side's struct striped; the receiver learns it from STRIPES_DONE */
    bool partner_is_done;
    unsigned pending;
    struct landing landing;
    struct stripe pieces[];
};

struct invitation {
    uint64_t send_request;
    uint64_t striped;
    uint64_t landing;
    uint64_t bytes;
    struct fifo_set fifos;
};

struct farewell {
    uint64_t yours;
    uint64_t mine;
};

static int fifo_in(struct fifo_set fifos, size_t turn)
{
    return fifos.first + (int)(turn % (size_t)fifos.count) * fifos.stride;
}

static struct striped *new_striped(struct request *request, size_t stripes, size_t pieces)
{
    struct network *network = request->endpoint->network;
    struct striped *striped = allocate_zeroed(1, sizeof *striped + pieces * sizeof(struct stripe));
    striped->request = request;
    striped->peer = request->peer;
    int count = (int)max_size(1, min_size(stripes, (size_t)network->fifo_count));
    striped->fifos = (struct fifo_set){count, request->endpoint->index, network->fifo_stride};
    list_append(&network->striped, &striped->link);
    return striped;
}

void stripes_fetch(struct request *request, struct borrowed *payload)
{
    struct striped *striped = new_striped(request, 1, 0);
    striped->is_fetch = true;
    striped->landing = (struct landing){buffer_start(&request->buffer), request->wanted};
    worker_fetch_payload(network_worker(request->endpoint->network), payload, &striped->landing);
    network_expect_events(request->endpoint->network);
}

void stripes_receive(struct request *request)
{
    struct striped *striped =
        new_striped(request, min_size((size_t)settings.stripes, request->wanted / SMALLEST_STRIPE), 0);
    striped->shakes_hands = striped->fifos.count > 1;
    striped->landing = (struct landing){buffer_start(&request->buffer), request->wanted};
    struct invitation invitation = {request->partner, (uintptr_t)striped, (uintptr_t)&striped->landing, request->wanted,
                                    striped->fifos};
    packet_send(request->peer, PACKET_STRIPES, &invitation, sizeof invitation, NULL, 0);
    endpoint_wake(request->endpoint); /* a sleeper has not armed the spares */
}

static void invited(struct peer *from, const void *body, size_t body_bytes UNUSED)
{
    const struct invitation *invitation = body;
    struct request *request = request_of_token(invitation->send_request);
    size_t bytes = invitation->bytes, stripes = (size_t)invitation->fifos.count;
    size_t piece_bytes = min_size(round_up(bytes, stripes) / stripes, LARGEST_PIECE);
    size_t pieces = round_up(bytes, piece_bytes) / piece_bytes;
    request->message_state = MESSAGE_MOVING;
    struct striped *striped = new_striped(request, stripes, pieces);
    striped->sending = true;
    striped->shakes_hands = stripes > 1;
    striped->partner = invitation->striped;
    for (size_t piece = 0; piece < pieces; piece++) {
        size_t offset = piece * piece_bytes;
        striped->pieces[piece] = (struct stripe){invitation->landing, offset};
        address_t to = address_of(address_process(from->address), fifo_in(invitation->fifos, piece));
        worker_send_stripe(worker_at(fifo_in(striped->fifos, piece)), to, &striped->pieces[piece],
                           buffer_start(&request->buffer) + offset, min_size(piece_bytes, bytes - offset),
                           &striped->pending);
    }
}

static void say_farewell(struct striped *striped)
{
    struct farewell farewell = {striped->partner, (uintptr_t)striped};
    packet_send(striped->peer, PACKET_STRIPES_DONE, &farewell, sizeof farewell, NULL, 0);
}

static void partner_finished(struct peer *from UNUSED, const void *body, size_t bytes UNUSED)
{
    const struct farewell *farewell = body;
    struct striped *striped = (struct striped *)(uintptr_t)farewell->yours;
    striped->partner = farewell->mine;
    striped->partner_is_done = true;
}

static bool advance(struct striped *striped)
{
    bool happened = false;
    for (int spare = 1; spare < striped->fifos.count; spare++)
        happened |= worker_poll(worker_at(fifo_in(striped->fifos, (size_t)spare)), NULL, NULL);
    if (striped->pending || striped->landing.missing)
        return happened;
    struct request *request = striped->request;
    if (request) {
        striped->request = NULL;
        if (striped->is_fetch)
            release_sender(request, request->wanted);
        if (striped->sending && striped->shakes_hands)
            say_farewell(striped);
        request_complete(request);
    }
    if (striped->shakes_hands && !striped->partner_is_done)
        return happened || request;
    if (!striped->sending && striped->shakes_hands)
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
    packet_register(PACKET_STRIPES, invited);
    packet_register(PACKET_STRIPES_DONE, partner_finished);
}
