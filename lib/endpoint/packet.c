#include "endpoint/packet.h"

#include "base/memory.h"
#include "endpoint/network.h"

#include <string.h>

void *packet_reserve(struct peer *peer, size_t bytes)
{
    assert(bytes <= peer->body_limit);
    if (peer->path == PATH_NETWORK)
        return connection_reserve(connection_of(peer), bytes);
    if (unlikely(peer->until_better_ring <= 0))
        move_to_better_ring(peer);
    void *body = reserve_in_shuttle(peer, bytes);
    return body ? body : reserve_in_ring(peer, bytes);
}

void *packet_reserve_piece(struct peer *peer, const struct packet_stream *stream, size_t *share)
{
    if (!peer->has_wide_lane)
        return packet_reserve(peer, stream->head_bytes + *share);
    void *body = stream->avoids_shuttles ? NULL : reserve_in_shuttle(peer, stream->head_bytes + *share);
    if (body)
        return body;
    size_t longest_body = ring_left_in_lap(&peer->writer.at) + RING_SLACK - sizeof(struct packet);
    *share = min_size(*share, longest_body - stream->head_bytes);
    return reserve_in_ring(peer, stream->head_bytes + *share);
}

/* Takes the lines for a later packet of this size from the reader's cache before they are needed. In a stream the next
 * packet's are too near to the reader. In an exchange, claiming more than a handful would delay the answer. */
static void claim_lines_ahead(struct peer *peer, size_t bytes)
{
    const struct ring_writer *writer = &peer->writer;
    uint64_t received = atomic_load_explicit(&peer->endpoint->slot->received.packets, memory_order_relaxed); /* ours */
    bool is_stream = received == peer->received_at_last_send;
    peer->received_at_last_send = received;
    if (!is_stream && bytes > HANDFUL_OF_LINES)
        return;
    size_t span = round_up(sizeof(struct packet) + bytes, CACHE_LINE);
    uint64_t first = writer->at.position + (is_stream ? span : 0);
    for (uint64_t line = first; line < first + span && line < writer->limit; line += CACHE_LINE)
        prefetch_for_write(ring_packet(&writer->at, line));
}

static void publish_on_node(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    if (peer->fills_shuttle) {
        publish_in_shuttle(peer, kind, bytes);
        return;
    }
    publish_in_ring(peer, kind, bytes);
    if (!peer->has_lane)
        peer->until_better_ring--;
    else if (bytes > ONE_LINE_BODY && bytes <= FEW_LINES)
        claim_lines_ahead(peer, bytes);
}

void packet_publish(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    peer_show_sending(peer);
    if (peer->path == PATH_NETWORK) {
        connection_publish(connection_of(peer), kind, bytes);
    } else {
        publish_on_node(peer, kind, bytes);
        if (kind >= FIRST_UNINVITED_PACKET)
            doorbell_call_helper(peer->doorbell, CALL_FOR_TURN);
        if (bytes > KIB)
            peer_note_bulk(peer, bytes);
    }
    count_sent(peer, bytes);
    note_partner(peer);
}

void peer_cork(struct peer *peer)
{
    if (peer->path == PATH_NETWORK)
        connection_cork(connection_of(peer));
}

void peer_flush(struct peer *peer)
{
    if (peer->path == PATH_NETWORK)
        connection_flush(connection_of(peer));
}

/* The backlog */

static const uint64_t longest_stall = 500 * MICROSECONDS; /* less than a waiter's first nap */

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

/* Its ring is full. If that lasts, nobody attends the peer, and its helper must make room. */
static void note_lack_of_room(struct peer *peer)
{
    if (peer->stalled_at_byte != peer->bytes_sent) {
        peer->stalled_at_byte = peer->bytes_sent;
        peer->stalled_since = clock_nanoseconds();
    } else if (clock_nanoseconds() - peer->stalled_since > longest_stall) {
        doorbell_call_helper(peer->doorbell, CALL_FOR_TURN);
    }
}

bool backlogs_push(struct endpoint *endpoint)
{
    uint64_t packets_before = atomic_load_explicit(&endpoint->slot->sent.packets, memory_order_relaxed); /* our own */
    bool finished_any = false;
    LIST_FOR_EACH (link, &endpoint->backlogged) {
        struct peer *peer = CONTAINER_OF(link, struct peer, backlogged_link);
        while (peer_has_backlog(peer)) {
            struct outgoing *first = CONTAINER_OF(list_pop(&peer->backlog), struct outgoing, link);
            if (!push_first(peer, first))
                break;
            finished_any = true;
        }
        if (!peer_has_backlog(peer)) {
            list_remove(link);
            link->next = NULL;
        } else if (peer->path != PATH_NETWORK) {
            note_lack_of_room(peer);
        }
        peer_update_express(peer);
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
    peer->endpoint->queued_packets--;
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
        if (peer->path == PATH_NETWORK)
            connection_hurry(peer->connection);
        return;
    }
    struct queued_packet *queued = allocate(sizeof *queued + bytes);
    *queued = (struct queued_packet){.outgoing.push = push_queued_packet, .kind = kind, .bytes = bytes};
    join(queued->body, head, head_bytes, tail, tail_bytes);
    list_append(&peer->backlog, &queued->outgoing.link);
    peer->endpoint->queued_packets++;
    note_backlog(peer);
    endpoint_call_helper(peer->endpoint);
}

static void discard_backlog(struct peer *peer)
{
    for (struct list *link; (link = list_pop(&peer->backlog));) {
        if (CONTAINER_OF(link, struct outgoing, link)->push == push_queued_packet) {
            peer->endpoint->queued_packets--;
            free(link);
        }
    }
}

static void peer_destroy(struct peer *peer)
{
    discard_backlog(peer);
    if (peer->connection)
        connection_destroy(peer->connection);
    free(peer->assembling);
    free(peer->timings);
    free(peer->shuttles);
    free(peer);
}

static void peer_forget(struct peer *peer)
{
    struct endpoint *endpoint = peer->endpoint;
    for (int kind = 0; kind < EXTENSION_KINDS; kind++)
        if (endpoint->extensions[kind] && endpoint->extensions[kind]->forget_peer)
            endpoint->extensions[kind]->forget_peer(endpoint->extensions[kind], peer);
    table_remove(&endpoint->peers, table_key_of(peer->address));
    if (peer->backlogged_link.next)
        list_remove(&peer->backlogged_link);
    if (peer->throttled_link.next)
        list_remove(&peer->throttled_link);
    lane_close(peer);
    if (peer->connection)
        connection_abandon(peer->connection);
    peer_destroy(peer);
}

static struct peer *any_peer_in(const struct endpoint *endpoint, int process)
{
    size_t cursor = 0;
    struct peer *peer = table_next(&endpoint->peers, &cursor);
    while (peer && address_process(peer->address) != process)
        peer = table_next(&endpoint->peers, &cursor);
    return peer;
}

void peers_forget(struct endpoint *endpoint, int process)
{
    for (struct peer *peer = any_peer_in(endpoint, process); peer; peer = any_peer_in(endpoint, process))
        peer_forget(peer);
}

void peers_destroy(struct endpoint *endpoint)
{
    size_t cursor = 0;
    for (struct peer *peer = table_next(&endpoint->peers, &cursor); peer; peer = table_next(&endpoint->peers, &cursor))
        peer_destroy(peer);
    table_clear(&endpoint->peers);
    lanes_destroy(endpoint);
    free(endpoint->sink);
}
