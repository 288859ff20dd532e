#include "rma/rma_peer.h"

#include "base/memory.h"

struct rma_tables {
    struct extension extension;
    struct table windows;   /* by context */
    struct table rma_peers; /* by address */
    window_sweep *sweep;
};

static void destroy_tables(struct extension *extension)
{
    struct rma_tables *tables = CONTAINER_OF(extension, struct rma_tables, extension);
    size_t cursor = 0;
    for (struct rma_peer *rma_peer; (rma_peer = table_next(&tables->rma_peers, &cursor));) {
        free(rma_peer->encoded_type);
        free(rma_peer);
    }
    cursor = 0;
    for (struct window *window; (window = table_next(&tables->windows, &cursor));)
        window->magic = 0; /* the program never freed it, and it cannot be used any more */
    table_clear(&tables->rma_peers);
    table_clear(&tables->windows);
    free(tables);
}

static void forget_peer(struct extension *extension, const struct peer *peer)
{
    struct table *rma_peers = &CONTAINER_OF(extension, struct rma_tables, extension)->rma_peers;
    struct rma_peer *rma_peer = table_get(rma_peers, table_key_of(peer->address));
    if (!rma_peer)
        return;
    table_remove(rma_peers, table_key_of(peer->address));
    if (rma_peer->uncork_is_due)
        list_remove(&rma_peer->uncork.link);
    free(rma_peer->encoded_type);
    free(rma_peer);
}

static bool heed_failures(struct extension *extension, struct endpoint *endpoint)
{
    const struct rma_tables *tables = CONTAINER_OF(extension, struct rma_tables, extension);
    return tables->sweep && tables->sweep(endpoint, &tables->windows);
}

static struct rma_tables *tables_of(struct endpoint *endpoint)
{
    struct extension **extension = &endpoint->extensions[EXTENSION_WINDOWS];
    if (unlikely(!*extension)) {
        struct rma_tables *tables = allocate_zeroed(1, sizeof *tables);
        tables->extension =
            (struct extension){.destroy = destroy_tables, .forget_peer = forget_peer, .heed_failures = heed_failures};
        *extension = &tables->extension;
    }
    return CONTAINER_OF(*extension, struct rma_tables, extension);
}

void window_register(struct window *window, window_sweep *sweep)
{
    struct endpoint *endpoint = window->core.endpoint;
    tables_of(endpoint)->sweep = sweep;
    table_set(&tables_of(endpoint)->windows, table_key_of(window->core.context), window);
}

void window_unregister(struct window *window)
{
    table_remove(&tables_of(window->core.endpoint)->windows, table_key_of(window->core.context));
}

struct window *window_of_context(struct endpoint *endpoint, uint64_t context)
{
    return table_get(&tables_of(endpoint)->windows, table_key_of(context));
}

static void uncork(struct task *task)
{
    struct rma_peer *rma_peer = CONTAINER_OF(task, struct rma_peer, uncork);
    rma_peer->uncork_is_due = false;
    peer_flush(rma_peer->peer);
}

struct rma_peer *rma_peer_of(struct peer *peer)
{
    struct table *rma_peers = &tables_of(peer->endpoint)->rma_peers;
    struct rma_peer *rma_peer = table_get(rma_peers, table_key_of(peer->address));
    if (unlikely(!rma_peer)) {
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

void answer_send(struct peer *origin, token_t token, enum verdict verdict)
{
    struct answer_head head = {token, verdict};
    packet_send(origin, PACKET_RMA_ANSWER, &head, sizeof head, NULL, 0);
}
