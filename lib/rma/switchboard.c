/* The switchboard takes a one-sided packet to its window and its rma_peer. */
#include "rma/switchboard.h"

#include "base/memory.h"

struct switchboard {
    struct extension extension;
    struct table windows;   /* by context */
    struct table rma_peers; /* by address */
};

static struct switchboard *switchboard_of(const struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint->extensions[EXTENSION_WINDOWS], struct switchboard, extension);
}

static void destroy_switchboard(struct extension *extension)
{
    struct switchboard *switchboard = CONTAINER_OF(extension, struct switchboard, extension);
    size_t cursor = 0;
    for (struct rma_peer *rma_peer; (rma_peer = table_next(&switchboard->rma_peers, &cursor));) {
        free(rma_peer->encoded_type);
        free(rma_peer);
    }
    cursor = 0;
    for (struct window *window; (window = table_next(&switchboard->windows, &cursor));)
        window->magic = 0; /* the program never freed it, and it cannot be used any more */
    table_clear(&switchboard->rma_peers);
    table_clear(&switchboard->windows);
    free(switchboard);
}

void switchboard_add(struct window *window)
{
    struct endpoint *endpoint = window->core.endpoint;
    if (!endpoint->extensions[EXTENSION_WINDOWS]) {
        struct switchboard *switchboard = allocate_zeroed(1, sizeof *switchboard);
        switchboard->extension.destroy = destroy_switchboard;
        endpoint->extensions[EXTENSION_WINDOWS] = &switchboard->extension;
    }
    table_set(&switchboard_of(endpoint)->windows, table_key_of(window->core.context), window);
}

void switchboard_remove(struct window *window)
{
    table_remove(&switchboard_of(window->core.endpoint)->windows, table_key_of(window->core.context));
}

struct window *switchboard_find(struct endpoint *endpoint, uint64_t context)
{
    return table_get(&switchboard_of(endpoint)->windows, table_key_of(context));
}

static void uncork(struct task *task)
{
    struct rma_peer *rma_peer = CONTAINER_OF(task, struct rma_peer, uncork);
    rma_peer->uncork_is_due = false;
    peer_flush(rma_peer->peer);
}

struct rma_peer *rma_peer_of(struct peer *peer)
{
    struct table *rma_peers = &switchboard_of(peer->endpoint)->rma_peers;
    struct rma_peer *rma_peer = table_get(rma_peers, table_key_of(peer->address));
    if (unlikely(!rma_peer || rma_peer->peer != peer)) { /* the address may be one that an ended job had */
        free(rma_peer);
        rma_peer = allocate_zeroed(1, sizeof *rma_peer);
        rma_peer->peer = peer;
        rma_peer->uncork.run = uncork;
        list_init(&rma_peer->answers);
        table_set(rma_peers, table_key_of(peer->address), rma_peer);
    }
    return rma_peer;
}

void rma_peer_gather(struct rma_peer *rma_peer)
{
    if (rma_peer->peer->path != PATH_NETWORK)
        return;
    peer_cork(rma_peer->peer);
    if (!rma_peer->uncork_is_due) {
        rma_peer->uncork_is_due = true;
        endpoint_defer(rma_peer->peer->endpoint, &rma_peer->uncork);
    }
}

void notice_send(struct window *window, struct peer *peer, struct notice notice)
{
    notice.context = window->core.context;
    notice.sender = window->core.rank;
    packet_send(peer, PACKET_RMA_NOTICE, &notice, sizeof notice, NULL, 0);
    peer_flush(peer);
}

void answer_send(struct peer *origin, uint64_t token, enum verdict verdict)
{
    struct answer_head head = {token, verdict};
    packet_send(origin, PACKET_RMA_ANSWER, &head, sizeof head, NULL, 0);
}
