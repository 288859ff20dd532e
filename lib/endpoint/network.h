/* An endpoint's packets over the network. They travel in batches, one write each, through the worker of its inbox FIFO.
 * UCX promises no order, so batches are numbered for each pair and opened in that order. All of this needs the lock. */
#pragma once

#include "endpoint/dispatch.h"
#include "net/batch.h"

struct network {
    struct endpoint *endpoint;

    /* Its FIFOs are index, index + fifo_stride, ... With none, it is out of use. Only the dealer writes. */
    int fifo_count;
    int fifo_stride;

    struct list filling;   /* connections with a batch that has not left */
    struct list in_flight; /* batches that UCX still needs */
    struct list striped;   /* large transfers */
    struct list spare_batches;
    int spare_count;
    bool has_opened; /* a batch, during this poll */
    uint64_t polls;
    unsigned packets_since_poll;
    unsigned quiet_turns;
};

struct network *network_create(struct endpoint *endpoint);
void network_destroy(struct network *network);

static inline struct worker *network_worker(const struct network *network)
{
    return worker_at(network->endpoint->index);
}

/* After giving the worker something that is no batch. */
static inline void network_expect_events(struct network *network)
{
    network->quiet_turns = 0;
    endpoint_wake(network->endpoint);
}

/* Returns whether anything happened. A turn that is not `thorough` may skip the poll while the network is quiet. */
bool network_turn(struct network *network, bool thorough);

/* Sends the batches that have been filling. */
void network_flush(struct network *network);

/* Appends one for each connection of its inbox FIFO; see net/goodbye.h. */
void network_start_flushes(struct network *network, struct list *flushes);

/* False if there is an event already. */
bool network_arm(struct network *network);

/* Whether nothing of its own is left in its workers. */
bool network_is_drained(const struct network *network);

__attribute__((returns_nonnull)) struct connection *connection_create(struct peer *peer);

static inline struct connection *connection_of(struct peer *peer)
{
    if (unlikely(!peer->connection))
        peer->connection = connection_create(peer);
    return peer->connection;
}

void connection_destroy(struct connection *connection);
void connection_abandon(struct connection *connection); /* before that, if the network goes on */
void *connection_reserve(struct connection *connection, size_t bytes);
void connection_publish(struct connection *connection, enum packet_kind kind, size_t bytes);
void connection_cork(struct connection *connection);
void connection_hurry(struct connection *connection); /* flushes, unless it is corked */
void connection_flush(struct connection *connection);

/* Sends a packet of one line with a payload, as worker_send_with_payload() does, unless that cannot be done now. Its
 * handler must take the payload from connection_payload(). */
bool connection_send_with_payload(struct connection *connection, enum packet_kind kind, const void *body,
                                  const void *payload, size_t payload_bytes);
struct borrowed *connection_payload(const struct connection *connection);
