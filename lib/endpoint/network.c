#include "endpoint/network.h"

#include "base/memory.h"
#include "fifo/mailbox.h"
#include "net/fabric.h"
#include "net/worker.h"

#include <string.h>

enum {
    LARGEST_PACKET = 64 * KIB,
    BATCHES_IN_FLIGHT = 4,   /* for each connection */
    PROMPT_WRITES = 2,       /* after a poll, this many packets to a peer leave at once; later ones share a write */
    PACKETS_PER_POLL = 2048, /* one who only sends must also listen, or it would never hear a throttle */
    TURNS_UNTIL_QUIET = 4096,
    QUIET_POLL_INTERVAL = 32,
    SPARE_POLL_INTERVAL = 1024,
};

struct batch_header {
    address_t from;
    uint32_t number;
};

struct frame {
    uint64_t stamp;
    char body[];
};

struct batch {
    struct list link;
    struct connection *connection;
    unsigned pending;
    size_t used;
    struct batch_header header; /* what is sent starts here */
    alignas(8) char frames[];
};

static_assert(offsetof(struct batch, frames) == offsetof(struct batch, header) + sizeof(struct batch_header),
              "one write");

struct connection {
    struct peer *peer;
    struct network *network;
    struct batch *filling; /* or NULL */
    struct list filling_link;
    uint64_t last_poll;
    unsigned writes_since_poll;
    unsigned in_flight;
    bool corked;
    uint32_t next_to_send;
    uint32_t next_to_open;
    struct borrowed *payload; /* of the active_message that is being opened */
    struct table early;       /* active_messages that overtook an earlier one, by number */
};

static size_t frame_bytes(size_t body_bytes)
{
    return sizeof(struct frame) + round_up(body_bytes, alignof(struct frame));
}

/* A batch fits one of the transport's segments, or else UCX would have to put it together again. */
static size_t body_limit(void)
{
    size_t room = fabric.segment - sizeof(struct batch_header) - sizeof(struct frame) - ONE_LINE_BODY;
    return ONE_LINE_BODY + min_size(LARGEST_PACKET, max_size(room - room % CACHE_LINE, KIB));
}

struct network *network_create(struct endpoint *endpoint)
{
    struct network *network = allocate_lines(sizeof *network);
    network->endpoint = endpoint;
    endpoint->network_body_limit = body_limit();
    list_init(&network->filling);
    list_init(&network->in_flight);
    list_init(&network->striped);
    list_init(&network->spare_batches);
    return network;
}

void network_destroy(struct network *network)
{
    LIST_FOR_EACH (link, &network->in_flight)
        free(link);

    LIST_FOR_EACH (link, &network->spare_batches)
        free(link);
    free(network);
}

struct connection *connection_create(struct peer *peer)
{
    struct connection *connection = allocate_zeroed(1, sizeof *connection);
    connection->peer = peer;
    connection->network = peer->endpoint->network;
    return connection;
}

void connection_destroy(struct connection *connection)
{
    size_t cursor = 0;
    for (struct active_message *active_message; (active_message = table_next(&connection->early, &cursor));)
        free(active_message);
    table_clear(&connection->early);
    free(connection->filling);
    free(connection);
}

/* Sending */

static void recycle(struct network *network, struct batch *batch)
{
    if (network->spare_count == BATCHES_IN_FLIGHT) {
        free(batch);
        return;
    }
    list_append(network->spare_batches.next, &batch->link);
    network->spare_count++;
}

static size_t batch_room(const struct connection *connection)
{
    return frame_bytes(connection->peer->body_limit);
}

static void write_batch(struct connection *connection)
{
    struct batch *batch = connection->filling;
    struct network *network = connection->network;
    if (!batch || connection->in_flight >= BATCHES_IN_FLIGHT)
        return;
    connection->filling = NULL;
    list_remove(&connection->filling_link);
    batch->header = (struct batch_header){network->endpoint->address, connection->next_to_send++};
    worker_send(network_worker(network), connection->peer->address, &batch->header, sizeof batch->header + batch->used,
                &batch->pending);
    network->quiet_turns = 0;
    if (!batch->pending) {
        recycle(network, batch);
        return;
    }
    connection->in_flight++;
    list_append(&network->in_flight, &batch->link);
    if (settings.help != SWITCH_ON && !atomic_exchange(&network->endpoint->owes_writes, true))
        mailbox_nudge_helper();
}

static void start_batch(struct connection *connection)
{
    struct network *network = connection->network;
    struct list *spare = list_pop(&network->spare_batches);
    struct batch *batch = spare ? (void *)spare : allocate(sizeof *batch + batch_room(connection));
    network->spare_count -= spare != NULL;
    batch->connection = connection;
    batch->pending = 0;
    batch->used = 0;
    connection->filling = batch;
    list_append(&network->filling, &connection->filling_link);
}

void *connection_reserve(struct connection *connection, size_t bytes)
{
    if (connection->network->packets_since_poll >= PACKETS_PER_POLL)
        return NULL;
    if (connection->filling && connection->filling->used + frame_bytes(bytes) > batch_room(connection)) {
        write_batch(connection);
        if (connection->filling)
            return NULL;
    }
    if (!connection->filling)
        start_batch(connection);
    return connection->filling->frames + connection->filling->used + sizeof(struct frame);
}

void connection_publish(struct connection *connection, enum packet_kind kind, size_t bytes)
{
    struct network *network = connection->network;
    struct batch *batch = connection->filling;
    ((struct frame *)(void *)(batch->frames + batch->used))->stamp = stamp_of(kind, bytes);
    batch->used += frame_bytes(bytes);
    network->packets_since_poll++;
    if (connection->last_poll != network->polls) {
        connection->last_poll = network->polls;
        connection->writes_since_poll = 0;
    }
    bool is_prompt = !connection->corked && connection->writes_since_poll++ < PROMPT_WRITES;
    if (is_prompt || batch->used > batch_room(connection) / 2)
        write_batch(connection);
    if (connection->filling || connection->in_flight)
        endpoint_wake(network->endpoint); /* a sleeper must take a turn for it */
}

bool connection_offer(struct connection *connection, enum packet_kind kind, const void *body, const void *payload,
                      size_t payload_bytes)
{
    struct network *network = connection->network;
    struct {
        struct batch_header header;
        uint64_t stamp;
        char body[ONE_LINE_BODY];
    } alone;
    write_batch(connection);
    if (connection->filling || !worker_may_offer(network_worker(network)))
        return false;
    alone.header = (struct batch_header){network->endpoint->address, connection->next_to_send++};
    alone.stamp = stamp_of(kind, ONE_LINE_BODY);
    memcpy(alone.body, body, ONE_LINE_BODY);
    peer_show_sending(connection->peer);
    worker_offer(network_worker(network), connection->peer->address, &alone, sizeof alone, payload, payload_bytes);
    count_sent(connection->peer, ONE_LINE_BODY);
    note_partner(connection->peer);
    network_expect_events(network);
    return true;
}

struct borrowed *connection_payload(const struct connection *connection)
{
    return connection->payload;
}

void connection_cork(struct connection *connection)
{
    connection->corked = true;
}

void connection_hurry(struct connection *connection)
{
    if (!connection->corked)
        write_batch(connection);
}

void connection_flush(struct connection *connection)
{
    connection->corked = false;
    write_batch(connection);
}

void network_flush(struct network *network)
{
    LIST_FOR_EACH (link, &network->filling)
        write_batch(CONTAINER_OF(link, struct connection, filling_link));
}

static bool reclaim_batches(struct network *network)
{
    bool any = false;
    LIST_FOR_EACH (link, &network->in_flight) {
        struct batch *batch = CONTAINER_OF(link, struct batch, link);
        if (batch->pending)
            continue;
        list_remove(link);
        batch->connection->in_flight--;
        recycle(network, batch);
        any = true;
    }
    if (any && list_is_empty(&network->in_flight) && list_is_empty(&network->filling))
        atomic_store(&network->endpoint->owes_writes, false);
    return any;
}

/* Receiving */

/* The replies to one batch share a write, which leaves at the end of the turn. */
static void open_batch(struct connection *connection, const char *data, size_t total, struct borrowed *payload)
{
    bool was_corked = connection->corked;
    connection->corked = true;
    connection->payload = payload;
    for (size_t at = sizeof(struct batch_header); at < total;) {
        const struct frame *frame = (const struct frame *)(const void *)(data + at);
        size_t bytes = stamp_bytes((uint32_t)frame->stamp);
        count_received(connection->peer, bytes);
        peer_show_receiving(connection->peer);
        packet_dispatch(connection->peer, stamp_kind((uint32_t)frame->stamp), frame->body, bytes);
        at += frame_bytes(bytes);
    }
    connection->corked = was_corked;
    connection->next_to_open++;
}

static struct connection *sender_of(struct network *network, const struct batch_header *header)
{
    return connection_of(peer_at(network->endpoint, header->from));
}

static bool open_in_place(void *network, const void *data, size_t bytes)
{
    const struct batch_header *header = data;
    struct connection *connection = sender_of(network, header);
    if (header->number != connection->next_to_open || connection->early.count > 0)
        return false;
    open_batch(connection, data, bytes, NULL);
    ((struct network *)network)->has_opened = true;
    return true;
}

/* The active message that is due next, if it came early, or NULL. */
static struct active_message *take_due_active_message(struct connection *connection)
{
    struct active_message *due = table_get(&connection->early, table_key_of(connection->next_to_open));
    if (due)
        table_remove(&connection->early, table_key_of(connection->next_to_open));
    return due;
}

static bool open_active_messages(struct network *network)
{
    bool any = false;
    for (struct active_message *active_message; (active_message = worker_take_active_message(network_worker(network)));
         any = true) {
        const struct batch_header *header = (const void *)active_message->data;
        struct connection *connection = sender_of(network, header);
        if (unlikely(header->number != connection->next_to_open)) {
            table_set(&connection->early, table_key_of(header->number), active_message);
            continue;
        }
        for (; active_message; active_message = take_due_active_message(connection)) {
            open_batch(connection, active_message->data, active_message->bytes, active_message->payload);
            free(active_message);
        }
    }
    return any;
}

/* UCX may have kept the end of a write that it reported as done, so a spare FIFO that has ever sent needs a poll now
 * and then. Returns false if one that was to be armed has an event already. */
static bool tend_spares(struct network *network, bool arm)
{
    for (int spare = 1; spare < network->fifo_count; spare++) {
        struct worker *worker = worker_at(network->endpoint->index + spare * network->fifo_stride);
        if (worker_has_sent(worker) && (worker_poll(worker, NULL, NULL) || (arm && !worker_arm(worker))) && arm)
            return false;
    }
    return true;
}

bool network_turn(struct network *network, bool thorough)
{
    if (unlikely(network->fifo_count == 0))
        return false;
    bool is_quiet = ++network->quiet_turns > TURNS_UNTIL_QUIET && network->endpoint->lane_count > 0 &&
                    list_is_empty(&network->striped);
    if (is_quiet && !thorough && network->quiet_turns % QUIET_POLL_INTERVAL != 0)
        return false;
    network_flush(network);
    if (unlikely(++network->polls % SPARE_POLL_INTERVAL == 0))
        tend_spares(network, false);
    network->packets_since_poll = 0;
    network->has_opened = false;
    bool happened = worker_poll(network_worker(network), open_in_place, network) || network->has_opened;
    happened |= open_active_messages(network);
    happened |= reclaim_batches(network);
    for (struct rdma_transfer *rdma_transfer; (rdma_transfer = worker_take_rdma_transfer(network_worker(network)));
         happened = true)
        rdma_transfer->finish(rdma_transfer);

    if (happened)
        network->quiet_turns = 0;
    return happened;
}

bool network_arm(struct network *network)
{
    return network->fifo_count == 0 || (worker_arm(network_worker(network)) && tend_spares(network, true));
}

bool network_is_drained(const struct network *network)
{
    return list_is_empty(&network->filling) && list_is_empty(&network->in_flight) && list_is_empty(&network->striped);
}
