#include "endpoint/network.h"

#include "base/memory.h"
#include "fifo/mailbox.h"
#include "net/convoy.h"
#include "net/fabric.h"
#include "net/goodbye.h"
#include "net/rdma_transfer.h"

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

struct batched_packet {
    uint64_t stamp;
    char body[];
};

struct batch {
    struct list link;
    struct connection *connection;
    struct batch_sending sending;
    size_t used;
    struct batch_header header; /* what is sent starts here */
    alignas(8) char packets[];
};

static_assert(offsetof(struct batch, packets) == offsetof(struct batch, header) + sizeof(struct batch_header),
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
    struct borrowed *payload; /* of the batch that is being opened */
    struct table early;       /* batches that overtook an earlier one, by number */
};

static size_t room_for_packet(size_t body_bytes)
{
    return sizeof(struct batched_packet) + round_up(body_bytes, alignof(struct batched_packet));
}

/* A batch fits one of the transport's segments, or else UCX would have to put it together again. */
static size_t body_limit(void)
{
    size_t room = fabric.segment - sizeof(struct batch_header) - sizeof(struct batched_packet) - ONE_LINE_BODY;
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
    for (void *batch = table_next(&connection->early, &cursor); batch; batch = table_next(&connection->early, &cursor))
        free(batch);
    table_clear(&connection->early);
    free(connection->filling);
    free(connection);
}

void connection_abandon(struct connection *connection)
{
    if (connection->filling)
        list_remove(&connection->filling_link);
    LIST_FOR_EACH (link, &connection->network->in_flight) {
        struct batch *batch = CONTAINER_OF(link, struct batch, link);
        if (batch->connection == connection)
            batch->connection = NULL;
    }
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
    return room_for_packet(connection->peer->body_limit);
}

static void write_batch(struct connection *connection)
{
    struct batch *batch = connection->filling;
    struct network *network = connection->network;
    if (!batch || connection->in_flight >= BATCHES_IN_FLIGHT)
        return;
    batch->header.from = network->endpoint->address;
    batch->header.number = connection->next_to_send;
    size_t bytes = sizeof batch->header + batch->used;
    struct worker *worker = network_worker(network);
    if (convoy_join(worker, connection->peer->address, &batch->header, bytes))
        batch->sending.is_pending = false;
    else if (unlikely(!worker_send(worker, connection->peer->address, &batch->header, bytes, &batch->sending)))
        return;
    connection->next_to_send++;
    connection->filling = NULL;
    list_remove(&connection->filling_link);
    network->quiet_turns = 0;
    if (!batch->sending.is_pending) {
        recycle(network, batch);
        return;
    }
    connection->in_flight++;
    list_append(&network->in_flight, &batch->link);
    if (settings.help != SWITCH_ON && !atomic_exchange(&network->endpoint->owes_writes, true))
        mailbox_nudge_helper();
}

static struct batch *take_batch(struct connection *connection)
{
    struct network *network = connection->network;
    if (network->spare_count == 0)
        return allocate(sizeof(struct batch) + batch_room(connection));
    network->spare_count--;
    return CONTAINER_OF(list_pop(&network->spare_batches), struct batch, link);
}

static void start_batch(struct connection *connection)
{
    struct network *network = connection->network;
    struct batch *batch = take_batch(connection);
    batch->connection = connection;
    batch->used = 0;
    connection->filling = batch;
    list_append(&network->filling, &connection->filling_link);
}

void *connection_reserve(struct connection *connection, size_t bytes)
{
    if (connection->network->packets_since_poll >= PACKETS_PER_POLL)
        return NULL;
    if (connection->filling && connection->filling->used + room_for_packet(bytes) > batch_room(connection)) {
        write_batch(connection);
        if (connection->filling)
            return NULL;
    }
    if (!connection->filling)
        start_batch(connection);
    return connection->filling->packets + connection->filling->used + sizeof(struct batched_packet);
}

void connection_publish(struct connection *connection, enum packet_kind kind, size_t bytes)
{
    struct network *network = connection->network;
    struct batch *batch = connection->filling;
    ((struct batched_packet *)(void *)(batch->packets + batch->used))->stamp = stamp_of(kind, bytes);
    batch->used += room_for_packet(bytes);
    network->packets_since_poll++;
    if (connection->last_poll != network->polls) {
        connection->last_poll = network->polls;
        connection->writes_since_poll = 0;
    }
    bool is_prompt = !connection->corked && connection->writes_since_poll < PROMPT_WRITES;
    if (is_prompt)
        connection->writes_since_poll++;
    if (is_prompt || batch->used > batch_room(connection) / 2)
        write_batch(connection);
    if (connection->filling || connection->in_flight)
        endpoint_wake(network->endpoint); /* a sleeper must take a turn for it */
}

bool connection_send_with_payload(struct connection *connection, enum packet_kind kind, const void *body,
                                  const void *payload, size_t payload_bytes)
{
    struct network *network = connection->network;
    struct {
        struct batch_header header;
        uint64_t stamp;
        char body[ONE_LINE_BODY];
    } alone;
    write_batch(connection);
    if (connection->filling)
        return false;
    alone.header = (struct batch_header){.from = network->endpoint->address, .number = connection->next_to_send};
    alone.stamp = stamp_of(kind, ONE_LINE_BODY);
    memcpy(alone.body, body, ONE_LINE_BODY);
    peer_show_sending(connection->peer);
    if (!worker_send_with_payload(network_worker(network), connection->peer->address, &alone.header, sizeof alone,
                                  payload, payload_bytes))
        return false;
    connection->next_to_send++;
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
        if (batch->sending.is_pending)
            continue;
        list_remove(link);
        if (batch->connection)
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
    struct peer *from = connection->peer;
    bool was_corked = connection->corked;
    connection->corked = true;
    connection->payload = payload;
    for (size_t at = sizeof(struct batch_header); at < total;) {
        const struct batched_packet *packet = (const struct batched_packet *)(const void *)(data + at);
        if (unlikely(total - at < sizeof *packet))
            packet_reject(from, "is cut short");
        size_t bytes = stamp_bytes((uint32_t)packet->stamp);
        at += room_for_packet(bytes);
        if (unlikely(at > total))
            packet_reject(from, "is cut short");
        count_received(from, bytes);
        peer_show_receiving(from);
        packet_dispatch_from_network(from, stamp_kind((uint32_t)packet->stamp), packet->body, bytes);
        connection->payload = NULL;
    }
    connection->corked = was_corked;
    connection->next_to_open++;
}

/* NULL if it is known to be dead, and nothing of it counts any more. */
static struct connection *sender_of(struct network *network, const struct batch_header *header)
{
    struct peer *from = peer_at(network->endpoint, header->from);
    if (unlikely(!from->connection) && from->path != PATH_NETWORK) {
        if (from->is_diverted)
            return NULL;
        packet_reject(from, "came over the network, though it shares memory with this one");
    }
    return connection_of(from);
}

/* The batch that is due next, if it came early, or NULL. */
static struct arrived_batch *take_due_batch(struct connection *connection)
{
    struct arrived_batch *due = table_get(&connection->early, table_key_of(connection->next_to_open));
    if (due)
        table_remove(&connection->early, table_key_of(connection->next_to_open));
    return due;
}

static void open_in_order(struct network *network, struct arrived_batch *batch)
{
    const struct batch_header *header = (const void *)batch->data;
    struct connection *connection = sender_of(network, header);
    if (unlikely(!connection)) {
        free(batch);
        return;
    }
    if (unlikely(header->number != connection->next_to_open)) {
        bool is_past = (int32_t)(header->number - connection->next_to_open) < 0;
        if (is_past || table_get(&connection->early, table_key_of(header->number)))
            packet_reject(connection->peer, "has the number of an earlier one");
        table_set(&connection->early, table_key_of(header->number), batch);
        return;
    }
    for (; batch; batch = take_due_batch(connection)) {
        open_batch(connection, batch->data, batch->bytes, batch->payload);
        free(batch);
    }
}

static bool open_queued_batches(struct network *network, struct worker *worker)
{
    bool any = false;
    for (struct arrived_batch *batch = worker_take_batch(worker); batch; batch = worker_take_batch(worker)) {
        open_in_order(network, batch);
        any = true;
    }
    return any;
}

static bool open_in_place(void *state, const void *data, size_t bytes, struct borrowed *payload)
{
    struct network *network = state;
    network->has_opened |= open_queued_batches(network, network_worker(network));
    const struct batch_header *header = data;
    struct connection *connection = sender_of(network, header);
    if (!connection || header->number != connection->next_to_open || connection->early.count > 0)
        return false;
    open_batch(connection, data, bytes, payload);
    network->has_opened = true;
    return true;
}

static bool finish_rdma_transfers(struct worker *worker)
{
    bool any = false;
    for (struct rdma_transfer *done = worker_take_rdma_transfer(worker); done;
         done = worker_take_rdma_transfer(worker)) {
        done->finish(done);
        any = true;
    }
    return any;
}

/* Turning */

static struct worker *spare_worker(const struct network *network, int spare)
{
    return worker_at(network->endpoint->index + spare * network->fifo_stride);
}

/* UCX may have kept the end of a write that it reported as done, and a peer's flush needs an answer. So a spare FIFO
 * that has ever been used needs a poll now and then. */
static void poll_spares(const struct network *network)
{
    for (int spare = 1; spare < network->fifo_count; spare++)
        if (worker_is_connected(spare_worker(network, spare)))
            worker_poll(spare_worker(network, spare), NULL, NULL);
}

static bool arm_spares(const struct network *network)
{
    for (int spare = 1; spare < network->fifo_count; spare++) {
        struct worker *worker = spare_worker(network, spare);
        if (worker_is_connected(worker) && (worker_poll(worker, NULL, NULL) || !worker_arm(worker)))
            return false;
    }
    return true;
}

bool network_turn(struct network *network, bool thorough)
{
    if (unlikely(network->fifo_count == 0))
        return false;
    convoys_attend();
    if (unlikely(worker_has_handed_batches(network_worker(network)))) {
        worker_accept_handed_batches(network_worker(network));
        network->quiet_turns = 0;
        return open_queued_batches(network, network_worker(network));
    }
    network->quiet_turns++;
    bool is_quiet = network->quiet_turns > TURNS_UNTIL_QUIET && network->endpoint->lane_count > 0 &&
                    list_is_empty(&network->striped);
    if (is_quiet && !thorough && network->quiet_turns % QUIET_POLL_INTERVAL != 0)
        return false;
    network_flush(network);
    network->polls++;
    if (unlikely(network->polls % SPARE_POLL_INTERVAL == 0)) {
        poll_spares(network);
        if (!doorbell_is_armed(&network->endpoint->slot->doorbell, ANY_LISTENER))
            worker_unwatch(network_worker(network));
    }
    network->packets_since_poll = 0;
    network->has_opened = false;
    struct worker *worker = network_worker(network);
    bool happened = worker_poll(worker, open_in_place, network) || network->has_opened;
    happened |= open_queued_batches(network, worker);
    happened |= reclaim_batches(network);
    happened |= finish_rdma_transfers(worker);
    if (happened)
        network->quiet_turns = 0;
    return happened;
}

bool network_arm(struct network *network)
{
    convoys_attend();
    if (network->fifo_count == 0)
        return true;
    struct worker *worker = network_worker(network);
    return !worker_has_handed_batches(worker) && worker_arm(worker) && arm_spares(network);
}

void network_start_flushes(struct network *network, struct list *flushes)
{
    if (network->fifo_count > 0)
        worker_flush(network_worker(network), flushes);
}

bool network_is_drained(const struct network *network)
{
    return list_is_empty(&network->filling) && list_is_empty(&network->in_flight) && list_is_empty(&network->striped);
}
