#include "endpoint/peer.h"

#include "base/memory.h"
#include "base/seed.h"
#include "endpoint/failures.h"
#include "fifo/pool.h"
#include "runtime/job.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_NETWORK_PACKET = 128 * KIB };

/* What an endpoint's diverted peers have in place of a process. */
struct sink {
    struct peer nowhere;
    struct mate mate;
    struct fifo_slot slot;
    struct ring ring; /* its packets follow */
};

static struct sink *sink_of(struct endpoint *endpoint)
{
    if (!endpoint->sink) {
        size_t bytes = round_up(sizeof(struct sink) + NARROW_LANE + LARGEST_NETWORK_PACKET, alignof(struct sink));
        endpoint->sink = aligned_alloc(alignof(struct sink), bytes);
        if (!endpoint->sink)
            die("out of memory for %zu bytes", bytes);
        memset(endpoint->sink, 0, sizeof(struct sink));
        atomic_store(&endpoint->sink->slot.crowded, true);
        atomic_store(&endpoint->sink->slot.doorbell.calls, HELPER_WATCHES); /* so that none is woken */
        atomic_store(&endpoint->sink->ring.drained, UINT64_MAX / 2);
    }
    return endpoint->sink;
}

/* A mate's segment stays mapped, since its last announcements may point there. */
void peer_divert(struct peer *peer)
{
    struct sink *sink = sink_of(peer->endpoint);
    if (!peer->mate)
        peer->mate = &sink->mate;
    atomic_store(&peer->mate->reachable, false); /* another process may get its pid */
    peer->path = PATH_PROCESS;
    peer->slot = &sink->slot;
    peer->doorbell = &sink->slot.doorbell;
    peer->writer = (struct ring_writer){.at = {&sink->ring, 0, NARROW_LANE}};
    peer->until_better_ring = LONG_MAX;
    peer->is_diverted = peer->has_lane = peer->throttled = true;
    peer->express = peer->has_wide_lane = false;
}

struct peer *peer_nowhere(struct endpoint *endpoint)
{
    struct peer *nowhere = &sink_of(endpoint)->nowhere;
    if (!nowhere->is_diverted) {
        nowhere->address = endpoint->address;
        nowhere->endpoint = endpoint;
        nowhere->body_limit = RING_BODY_LIMIT;
        list_init(&nowhere->backlog);
        peer_divert(nowhere);
    }
    return nowhere;
}

static struct peer *new_peer(struct endpoint *endpoint, address_t address)
{
    struct peer *peer = allocate_lines(sizeof *peer);
    peer->address = address;
    peer->endpoint = endpoint;
    list_init(&peer->backlog);
    int process = address_process(address);
    if (endpoint_knows_dead(endpoint, address) || (mate_of(process) && !mapped_mate_of(process))) {
        peer->body_limit = RING_BODY_LIMIT;
        peer_divert(peer);
        return peer;
    }
    peer->mate = mate_of(process);
    if (!peer->mate) {
        peer->path = PATH_NETWORK;
        peer->body_limit = endpoint->network_body_limit;

        return peer;
    }
    peer->path = process == job.process ? PATH_THREAD : PATH_PROCESS;
    peer->body_limit = RING_BODY_LIMIT;
    peer->slot = mate_slot(peer->mate, address_index(address));
    peer->doorbell = &peer->slot->doorbell;
    peer->writer.at = mate_inbox(peer->mate, address_index(address));
    /* Lanes are polled in an order that depends on timing. */
    peer->until_better_ring = job_is_seeded() ? LONG_MAX : PACKETS_FOR_A_LANE;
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
