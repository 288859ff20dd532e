#include "endpoint/throttle.h"

#include "endpoint/packet.h"

/* On the node, a sender looks at the flag whenever it leaves the express path, so at least once a lap. */

bool peer_is_throttled(struct peer *peer)
{
    /* Relaxed: it is advice, and either answer gives a correct transfer. */
    if (peer->slot && unlikely(atomic_load_explicit(&peer->slot->crowded, memory_order_relaxed) != peer->throttled)) {
        peer->throttled = !peer->throttled;
        peer_update_express(peer);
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

static void throttle_changed(struct peer *from, const void *body, size_t bytes UNUSED)
{
    from->throttled = *(const uint8_t *)body != 0;
}

void throttle_register_handlers(void)
{
    packet_register(PACKET_THROTTLE, throttle_changed, sizeof(bool));
}
