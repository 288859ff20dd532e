#include "endpoint/peer.h"

#include "base/memory.h"
#include "endpoint/network.h"
#include "fifo/pool.h"
#include "runtime/job.h"

#include <limits.h>
#include <string.h>

/* What a ring must have carried before a better one is worth its memory. */
enum { PACKETS_FOR_A_LANE = 16, BYTES_FOR_A_WIDE_LANE = 64 * KIB };

enum { SMALL_PACKETS_PER_SAMPLE = 500, BULK_PACKET_WEIGHT = 25 };

static _Atomic(packet_handler *) handlers[STAMP_KINDS];

void packet_register(enum packet_kind kind, packet_handler *handler)
{
    atomic_store(&handlers[kind], handler);
}

void packet_dispatch(struct peer *from, unsigned kind, const void *body, size_t bytes)
{
    packet_handler *handler = atomic_load_explicit(&handlers[kind], memory_order_relaxed); /* it points to code only */
    if (unlikely(!handler))
        die("process %d sent a packet of the unknown kind %u; all processes must run the same Weft",
            address_process(from->address), kind);
    handler(from, body, bytes);
}

static struct peer *new_peer(struct endpoint *endpoint, address_t address)
{
    struct peer *peer = allocate_lines(sizeof *peer);
    peer->address = address;
    peer->endpoint = endpoint;
    peer->mate = mate_of(address_process(address));
    list_init(&peer->backlog);
    if (!peer->mate) {
        peer->path = PATH_NETWORK;
        peer->body_limit = NETWORK_BODY_LIMIT;
        peer->connection = connection_create(peer);
        return peer;
    }
    peer->path = address_process(address) == job.process ? PATH_THREAD : PATH_PROCESS;
    peer->body_limit = RING_BODY_LIMIT;
    peer->slot = mate_slot(peer->mate, address_index(address));
    peer->doorbell = &peer->slot->doorbell;
    peer->writer.at = mate_inbox(peer->mate, address_index(address));
    peer->until_better_ring = PACKETS_FOR_A_LANE;
    return peer;
}

struct peer *peer_at(struct endpoint *endpoint, address_t address)
{
    struct peer *peer = table_get(&endpoint->peers, table_key_of(address));
    if (unlikely(!peer)) {
        peer = new_peer(endpoint, address);
        table_set(&endpoint->peers, table_key_of(address), peer);
    }
    return peer;
}

static void update_express(struct peer *peer)
{
    peer->express = peer->has_lane && !peer->throttled && !peer_has_backlog(peer);
}

/* Lanes */

struct lane_notice {
    uint64_t offset; /* in the sender's segment; 0 if it found no memory after all */
    uint64_t capacity;
};

static ALWAYS_INLINE void *reserve_in_ring(struct peer *peer, size_t bytes)
{
    struct ring_writer *writer = &peer->writer;
    if (!peer->has_lane) {
        if (!inbox_reserve(writer, bytes))
            return NULL;
        ring_packet(&writer->at, writer->at.position)->from = peer->endpoint->address;
    } else if (!ring_has_room(writer, bytes)) {
        ring_refresh_limit(writer);
        if (!ring_has_room(writer, bytes))
            return NULL;
    }
    return ring_packet(&writer->at, writer->at.position)->body;
}

static ALWAYS_INLINE void publish_in_ring(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    if (peer->has_lane)
        lane_publish(&peer->writer, peer->writer.at, kind, bytes);
    else
        inbox_publish(&peer->writer, kind, bytes);
    doorbell_ring(peer->doorbell);
}

/* The notice is the last packet in the old ring, so the order holds. Without room, the next packet tries again. */
static COLD void move_to_better_ring(struct peer *peer)
{
    struct lane_notice *notice = reserve_in_ring(peer, sizeof *notice);
    if (!notice)
        return;
    size_t capacity = peer->has_lane ? pool_wide_lane() : NARROW_LANE;
    bool granted = peer->has_lane || atomic_fetch_add(&peer->slot->lanes_granted, 1) < MAX_LANES;
    size_t offset = granted ? pool_take_lane(capacity) : 0;
    *notice = (struct lane_notice){offset, capacity};
    publish_in_ring(peer, PACKET_LANE, sizeof *notice);
    peer->until_better_ring = offset && capacity == NARROW_LANE ? BYTES_FOR_A_WIDE_LANE : LONG_MAX;
    if (!offset)
        return;
    peer->writer =
        (struct ring_writer){.at = {mate_ring(mate_of(job.process), offset), 0, capacity}, .limit = capacity};
    peer->has_lane = true;
    peer->has_wide_lane = capacity != NARROW_LANE;
    update_express(peer);
}

static void lane_opened(struct peer *from, const void *body, size_t bytes)
{
    (void)bytes;
    const struct lane_notice *notice = body;
    struct endpoint *endpoint = from->endpoint;
    if (!notice->offset)
        return;
    int lane = 0;
    while (lane < endpoint->lane_count && endpoint->lanes[lane].from != from)
        lane++;
    endpoint->lane_count += lane == endpoint->lane_count;
    from->inbound = &endpoint->lanes[lane].reader;
    endpoint->lanes[lane] = (struct inbound_lane){{mate_ring(from->mate, notice->offset), 0, notice->capacity}, from};
}

void peer_note_bulk(struct peer *peer, size_t bytes)
{
    if (peer->has_lane && peer->until_better_ring > 0)
        peer->until_better_ring -= (long)min_size(bytes, BYTES_FOR_A_WIDE_LANE);
    if (peer->has_wide_lane && (bytes > RING_BODY_LIMIT || (peer->until_sample -= BULK_PACKET_WEIGHT) < 0))
        peer_sample_distance(peer);
}

void peer_sample_distance(struct peer *peer)
{
    peer->until_sample = SMALL_PACKETS_PER_SAMPLE;
    distance_sample(&peer->distance, &peer->writer.at.ring->drained);
}

/* Packets */

void *packet_reserve(struct peer *peer, size_t bytes)
{
    assert(bytes <= peer->body_limit);
    if (peer->path == PATH_NETWORK)
        return connection_reserve(peer->connection, bytes);
    if (unlikely(peer->until_better_ring <= 0))
        move_to_better_ring(peer);
    return reserve_in_ring(peer, bytes);
}

void packet_publish(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    peer_show_sending(peer);
    if (peer->path == PATH_NETWORK) {
        connection_publish(peer->connection, kind, bytes);
    } else {
        publish_in_ring(peer, kind, bytes);
        peer->until_better_ring -= !peer->has_lane;
        if (bytes > KIB)
            peer_note_bulk(peer, bytes);
    }
    count_sent(peer->endpoint, bytes);
}

void peer_cork(struct peer *peer)
{
    if (peer->path == PATH_NETWORK)
        connection_cork(peer->connection);
}

void peer_flush(struct peer *peer)
{
    if (peer->path == PATH_NETWORK)
        connection_flush(peer->connection);
}

/* The backlog */

static void note_backlog(struct peer *peer)
{
    struct endpoint *endpoint = peer->endpoint;
    peer->express = false;
    if (peer->backlogged_link.next)
        return;
    list_append(&endpoint->backlogged, &peer->backlogged_link);
    endpoint->has_chores = true;
    endpoint_wake(endpoint); /* a sleeper has not asked this ring for room */
}

/* A push may complete requests and so submit more, and may free the outgoing: it is out of the list meanwhile. */
static bool push_first(struct peer *peer, struct outgoing *outgoing)
{
    if (outgoing->push(outgoing, peer))
        return true;
    list_append(peer->backlog.next, &outgoing->link);
    return false;
}

void outgoing_submit(struct peer *peer, struct outgoing *outgoing)
{
    if (peer_has_backlog(peer))
        list_append(&peer->backlog, &outgoing->link);
    else if (!push_first(peer, outgoing))
        note_backlog(peer);
}

void outgoing_withdraw(struct outgoing *outgoing)
{
    list_remove(&outgoing->link);
}

bool backlogs_push(struct endpoint *endpoint)
{
    uint64_t packets_before = atomic_load_explicit(&endpoint->slot->sent.packets, memory_order_relaxed); /* our own */
    bool finished_any = false;
    LIST_FOR_EACH (link, &endpoint->backlogged) {
        struct peer *peer = CONTAINER_OF(link, struct peer, backlogged_link);
        while (peer_has_backlog(peer) &&
               push_first(peer, CONTAINER_OF(list_pop(&peer->backlog), struct outgoing, link)))
            finished_any = true;
        if (!peer_has_backlog(peer)) {
            list_remove(link);
            link->next = NULL;
        }
        update_express(peer);
    }
    return finished_any || atomic_load_explicit(&endpoint->slot->sent.packets, memory_order_relaxed) != packets_before;
}

struct queued_packet {
    struct outgoing outgoing;
    enum packet_kind kind;
    size_t bytes;
    char body[];
};

static bool push_queued_packet(struct outgoing *outgoing, struct peer *peer)
{
    struct queued_packet *queued = CONTAINER_OF(outgoing, struct queued_packet, outgoing);
    void *body = packet_reserve(peer, queued->bytes);
    if (!body)
        return false;
    memcpy(body, queued->body, queued->bytes);
    packet_publish(peer, queued->kind, queued->bytes);
    free(queued);
    return true;
}

static void join(char *body, const void *head, size_t head_bytes, const void *tail, size_t tail_bytes)
{
    if (head_bytes)
        memcpy(body, head, head_bytes);
    if (tail_bytes)
        memcpy(body + head_bytes, tail, tail_bytes);
}

void packet_send(struct peer *peer, enum packet_kind kind, const void *head, size_t head_bytes, const void *tail,
                 size_t tail_bytes)
{
    size_t bytes = head_bytes + tail_bytes;
    char *body = peer_has_backlog(peer) ? NULL : packet_reserve(peer, bytes);
    if (body) {
        join(body, head, head_bytes, tail, tail_bytes);
        packet_publish(peer, kind, bytes);
        return;
    }
    struct queued_packet *queued = allocate(sizeof *queued + bytes);
    *queued = (struct queued_packet){.outgoing.push = push_queued_packet, .kind = kind, .bytes = bytes};
    join(queued->body, head, head_bytes, tail, tail_bytes);
    list_append(&peer->backlog, &queued->outgoing.link);
    note_backlog(peer);
}

/* Throttling. On the node, a sender looks at the flag whenever it leaves the express path, so at least once a lap. */

bool peer_is_throttled(struct peer *peer)
{
    /* Relaxed: it is advice, and either answer gives a correct transfer. */
    if (peer->slot && unlikely(atomic_load_explicit(&peer->slot->crowded, memory_order_relaxed) != peer->throttled)) {
        peer->throttled = !peer->throttled;
        update_express(peer);
    }
    return peer->throttled;
}

static void send_throttle(struct peer *peer, bool throttled)
{
    packet_send(peer, PACKET_THROTTLE, &throttled, sizeof throttled, NULL, 0);
    peer_flush(peer);
}

void peers_throttle(struct peer *culprit)
{
    struct endpoint *endpoint = culprit->endpoint;
    if (!atomic_load(&endpoint->slot->crowded))
        atomic_store(&endpoint->slot->crowded, true);
    if (culprit->path == PATH_NETWORK && !culprit->throttled_link.next) {
        list_append(&endpoint->throttled, &culprit->throttled_link);
        send_throttle(culprit, true);
    }
}

void peers_release(struct endpoint *endpoint)
{
    atomic_store(&endpoint->slot->crowded, false);
    for (struct list *link; (link = list_pop(&endpoint->throttled));) {
        link->next = NULL;
        send_throttle(CONTAINER_OF(link, struct peer, throttled_link), false);
    }
}

static void throttle_changed(struct peer *from, const void *body, size_t bytes)
{
    (void)bytes;
    from->throttled = *(const bool *)body;
}

void peers_register_handlers(void)
{
    packet_register(PACKET_LANE, lane_opened);
    packet_register(PACKET_THROTTLE, throttle_changed);
}

void peers_destroy(struct endpoint *endpoint)
{
    size_t cursor = 0;
    for (struct peer *peer; (peer = table_next(&endpoint->peers, &cursor));) {
        LIST_FOR_EACH (link, &peer->backlog)
            if (CONTAINER_OF(link, struct outgoing, link)->push == push_queued_packet)
                free(link);
        if (peer->connection)
            connection_destroy(peer->connection);
        free(peer->assembling);
        free(peer);
    }
    table_clear(&endpoint->peers);
}
