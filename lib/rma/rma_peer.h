/* What an endpoint keeps for one-sided packets: its windows by context, and an rma_peer for each peer that it has
 * exchanged such packets with, on whichever window. All of these need the endpoint's lock. */
#pragma once

#include "rma/atomic.h"
#include "rma/wire.h"

struct rma_peer {
    struct peer *peer;

    /* Sending. */
    bool uncork_is_due;
    struct task uncork;
    unsigned operations; /* ever sent */

    /* Serving. A peer sends one operation's packets in a row, so at most one is partly here. */
    char *encoded_type;
    size_t encoded_bytes;
    struct operation_head head;
    struct update update; /* holds a reference to the target type */
    size_t served;        /* bytes so far */
    bool awaits_more;
    bool refused;
    struct list answers; /* that wait for room, and have yet to read from a window */
};

/* `sweep` is for the failures of all the windows of its endpoint, which it gets by context. */
typedef bool window_sweep(struct endpoint *endpoint, const struct table *windows);
void window_register(struct window *window, window_sweep *sweep);
void window_unregister(struct window *window);
struct window *window_of_context(struct endpoint *endpoint, uint64_t context); /* NULL once it is freed */

__attribute__((returns_nonnull)) struct rma_peer *rma_peer_of(struct peer *peer);

/* Over the network, keeps what is sent from now on for one write, until peer_flush() or the next turn. */
void rma_peer_gather(struct rma_peer *rma_peer);

/* Fills in the context and the sender, and sends at once. */
void notice_send(struct window *window, struct peer *peer, struct notice notice);

/* An answer without data. */
void answer_send(struct peer *origin, token_t token, enum verdict verdict);
