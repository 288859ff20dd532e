/* The switchboard takes a one-sided packet to its window and its channel. */
#include "rma/channel.h"

#include "base/memory.h"
#include "rma/lock.h"
#include "rma/origin.h"
#include "rma/regions.h"
#include "rma/service.h"

#include <pthread.h>

struct switchboard {
    struct extension extension;
    struct table windows;  /* by context */
    struct table channels; /* by address */
};

static struct switchboard *switchboard_of(const struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint->extensions[EXTENSION_WINDOWS], struct switchboard, extension);
}

static void destroy_switchboard(struct extension *extension)
{
    struct switchboard *switchboard = CONTAINER_OF(extension, struct switchboard, extension);
    size_t cursor = 0;
    for (struct channel *channel; (channel = table_next(&switchboard->channels, &cursor));) {
        free(channel->encoded_type);
        free(channel);
    }
    cursor = 0;
    for (struct window *window; (window = table_next(&switchboard->windows, &cursor));)
        window->magic = 0; /* the program never freed it, and it cannot be used any more */
    table_clear(&switchboard->channels);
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
        lock_release_neighbour(window, window->core.rank, notice->lock_kind);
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
    struct channel *channel = CONTAINER_OF(task, struct channel, uncork);
    channel->uncork_is_due = false;
    channel_send_now(channel);
}

struct channel *channel_to(struct peer *peer)
{
    struct table *channels = &switchboard_of(peer->endpoint)->channels;
    struct channel *channel = table_get(channels, table_key_of(peer->address));
    if (unlikely(!channel)) {
        channel = allocate_zeroed(1, sizeof *channel);
        channel->peer = peer;
        channel->uncork.run = uncork;
        list_init(&channel->answers);
        table_set(channels, table_key_of(peer->address), channel);
    }
    return channel;
}

void channel_gather(struct channel *channel)
{
    if (channel->peer->path != PATH_NETWORK)
        return;
    peer_cork(channel->peer);
    channel->corked = true;
    if (!channel->uncork_is_due) {
        channel->uncork_is_due = true;
        endpoint_defer(channel->peer->endpoint, &channel->uncork);
    }
}

void channel_send_now(struct channel *channel)
{
    if (channel->corked) {
        channel->corked = false;
        peer_flush(channel->peer);
    }
}

void notice_send(struct window *window, struct peer *peer, struct notice notice)
{
    struct channel *channel = channel_to(peer);
    notice.context = window->core.context;
    notice.sender = window->core.rank;
    channel_gather(channel);
    packet_send(peer, PACKET_RMA_NOTICE, &notice, sizeof notice, NULL, 0);
    channel_send_now(channel);
}
