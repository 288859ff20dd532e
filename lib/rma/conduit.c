/* The switchboard takes a one-sided packet to its window and its conduit. */
#include "rma/conduit.h"

#include "base/memory.h"
#include "rma/lock.h"
#include "rma/origin.h"
#include "rma/regions.h"
#include "rma/service.h"

#include <pthread.h>

struct switchboard {
    struct extension extension;
    struct table windows;  /* by context */
    struct table conduits; /* by address */
};

static struct switchboard *switchboard_of(const struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint->extensions[EXTENSION_WINDOWS], struct switchboard, extension);
}

static void destroy_switchboard(struct extension *extension)
{
    struct switchboard *switchboard = CONTAINER_OF(extension, struct switchboard, extension);
    size_t cursor = 0;
    for (struct conduit *conduit; (conduit = table_next(&switchboard->conduits, &cursor));) {
        free(conduit->encoded_type);
        free(conduit);
    }
    cursor = 0;
    for (struct window *window; (window = table_next(&switchboard->windows, &cursor));)
        window->magic = 0; /* the program never freed it, and it cannot be used any more */
    table_clear(&switchboard->conduits);
    table_clear(&switchboard->windows);
    free(switchboard);
}

static void handle_notice(struct peer *from, const void *body, size_t bytes)
{
    (void)bytes;
    const struct notice *notice = body;
    struct window *window = switchboard_find(from->endpoint, notice->context);
    if (!window)
        return;
    switch ((enum notice_kind)notice->kind) {
    case NOTICE_POST:
        /* Hands the target's earlier stores to the acquire in epoch_start(). */
        atomic_fetch_add_explicit(&target_at(window, notice->sender)->posts, 1, memory_order_release);
        break;
    case NOTICE_COMPLETE:
        /* Hands the origin's updates to the acquire in exposure_is_complete(). */
        atomic_fetch_add_explicit(&window->completions, 1, memory_order_release);
        break;
    case NOTICE_UNLOCK:
        lock_release_mate(window, window->core.rank, notice->lock_kind);
        break;
    case NOTICE_LOCK_CHANGED:
        lock_serve_strangers(window);
        break;
    case NOTICE_REFUSED:
        target_note_error(target_at(window, notice->sender),
                          error_not_attached(notice->sender, notice->address, notice->bytes));
        break;
    }
}

static void register_handlers(void)
{
    packet_register(PACKET_RMA_TYPE, serve_type);
    packet_register(PACKET_RMA_OPERATION, serve_operation);
    packet_register(PACKET_RMA_MORE, serve_more);
    packet_register(PACKET_RMA_ANSWER, origin_take_answer);
    packet_register(PACKET_RMA_NOTICE, handle_notice);
}

void switchboard_add(struct window *window)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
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
    struct conduit *conduit = CONTAINER_OF(task, struct conduit, uncork);
    conduit->uncork_is_due = false;
    peer_flush(conduit->peer);
}

struct conduit *conduit_to(struct peer *peer)
{
    struct table *conduits = &switchboard_of(peer->endpoint)->conduits;
    struct conduit *conduit = table_get(conduits, table_key_of(peer->address));
    if (unlikely(!conduit)) {
        conduit = allocate_zeroed(1, sizeof *conduit);
        conduit->peer = peer;
        conduit->uncork.run = uncork;
        list_init(&conduit->answers);
        table_set(conduits, table_key_of(peer->address), conduit);
    }
    return conduit;
}

void conduit_gather(struct conduit *conduit)
{
    if (conduit->peer->path != PATH_NETWORK)
        return;
    peer_cork(conduit->peer);
    if (!conduit->uncork_is_due) {
        conduit->uncork_is_due = true;
        endpoint_defer(conduit->peer->endpoint, &conduit->uncork);
    }
}

void notice_send(struct window *window, struct peer *peer, struct notice notice)
{
    notice.context = window->core.context;
    notice.sender = window->core.rank;
    packet_send(peer, PACKET_RMA_NOTICE, &notice, sizeof notice, NULL, 0);
    peer_flush(peer);
}
