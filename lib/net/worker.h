/* The network side of a FIFO: one UCX worker. Only the endpoint that owns the FIFO uses it, under that endpoint's lock.
 * What arrives is queued or counted, and the endpoint looks after it has polled. */
#pragma once

#include "base/list.h"
#include "fifo/address.h"

struct worker;
struct borrowed; /* a payload or a key, which UCX wants back */

/* What one worker_send() or worker_offer() sent, in memory of its own. */
struct active_message {
    struct list link;
    size_t bytes;
    struct borrowed *payload; /* or NULL */
    alignas(8) char data[];
};

/* A part of a large transfer, which lands straight in the receiver's buffer. It travels as the header, so it and
 * the data must stay until they are counted as sent. */
struct stripe {
    uint64_t landing; /* the receiver's struct landing */
    uint64_t offset;
};

struct landing {
    char *base;
    size_t missing; /* falls as stripes arrive */
};

int workers_open(int count);

/* What it means that a peer hangs up. */
enum partings {
    PARTINGS_NONE,      /* it has failed */
    PARTINGS_POSSIBLE,  /* it has closed its last session */
    PARTINGS_UNDER_WAY, /* it has finished, and so have we */
};

void workers_expect(enum partings expected);
void workers_close(void);

struct worker *worker_at(int fifo);

/* Each raises *pending while UCX still needs the data. */
void worker_send(struct worker *worker, address_t to, const void *data, size_t bytes, unsigned *pending);
void worker_send_stripe(struct worker *worker, address_t to, const struct stripe *stripe, const void *data,
                        size_t bytes, unsigned *pending);

/* Sends a short active message with a payload, which stays where it is until the receiver fetches or declines it. Over
 * RDMA the fetch needs nothing of the sender. The receiver must tell the sender when its buffer is free. */
bool worker_may_offer(const struct worker *worker);
void worker_offer(struct worker *worker, address_t to, const void *active_message, size_t active_message_bytes,
                  const void *payload, size_t payload_bytes);
void worker_fetch_payload(struct worker *worker, struct borrowed *payload, struct landing *landing);
void worker_decline_payload(struct worker *worker, struct borrowed *payload);

/* The key of a registration, for one connection; NULL if that cannot use it. */
struct borrowed *worker_unpack_key(struct worker *worker, address_t to, const void *packed);
void worker_drop_key(struct borrowed *key);

/* Puts to and gets from registered memory, in no order. If any is pending when the last has been added, the transfer
 * comes out of worker_take_rdma_transfer() later. A drain is pending until all on that connection have taken effect. */
struct rdma_transfer {
    struct list link;
    struct worker *worker;
    struct borrowed *key;
    address_t to;
    unsigned pending;
    void (*finish)(struct rdma_transfer *rdma_transfer);
};

enum rdma_step { RDMA_PUT, RDMA_GET, RDMA_DRAIN };

void rdma_transfer_add(struct rdma_transfer *rdma_transfer, enum rdma_step step, void *here, uint64_t there,
                       size_t bytes);
struct rdma_transfer *worker_take_rdma_transfer(struct worker *worker);

/* Raises *pending until all that was sent has reached its peer, or the peer has gone. */
void worker_flush(struct worker *worker, unsigned *pending);

bool worker_has_sent(const struct worker *worker);

/* Drops its connections to a process whose number another is about to take. */
void worker_forget(struct worker *worker, int process);

/* Reads a active message where UCX has it, and must not poll. If it returns false, the active message is queued. */
typedef bool active_message_opener(void *state, const void *data, size_t bytes);

/* Returns whether anything happened. `opener` may be NULL. */
bool worker_poll(struct worker *worker, active_message_opener *opener, void *state);

/* The oldest active message, which the caller frees, or NULL. */
struct active_message *worker_take_active_message(struct worker *worker);

/* Has the worker's next event reported once to the helper. False if there is an event already. */
bool worker_arm(struct worker *worker);
