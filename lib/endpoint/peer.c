#include "endpoint/peer.h"

#include "base/memory.h"
#include "base/seed.h"
#include "runtime/job.h"

#include <limits.h>

static struct peer *new_peer(struct endpoint *endpoint, address_t address)
{
    struct peer *peer = allocate_lines(sizeof *peer);
    peer->address = address;
    peer->endpoint = endpoint;
    peer->mate = mate_of(address_process(address));
    list_init(&peer->backlog);
    if (!peer->mate) {
        peer->path = PATH_NETWORK;
        peer->body_limit = endpoint->network_body_limit;

        return peer;
    }
    peer->path = address_process(address) == job.process ? PATH_THREAD : PATH_PROCESS;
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
