/* Sending and receiving batches of packets. What the packets are is the endpoint's business. */
#pragma once

#include "net/worker.h"

struct batch_header {
    uint64_t key; /* the receiver's, which sending fills in */
    address_t from;
    uint32_t number;
    uint32_t unused; /* zero */
};

/* A batch's state while it is sent. */
struct batch_sending {
    bool is_pending; /* UCX still needs the data */
    int process;
};

/* Sends `bytes` from the header on. False if that must wait until the poll is over. */
bool worker_send(struct worker *worker, address_t to, struct batch_header *batch, size_t bytes,
                 struct batch_sending *sending);

/* Sends a copy of a short batch with a payload, which stays where it is until the receiver fetches or declines it. Over
 * RDMA the fetch needs nothing of the sender. The receiver must tell the sender when its buffer is free.
 * False if that cannot be done now. */
bool worker_send_with_payload(struct worker *worker, address_t to, const struct batch_header *batch, size_t bytes,
                              const void *payload, size_t payload_bytes);

/* One that has arrived with the key and a whole header, in memory of its own. */
struct arrived_batch {
    struct list link;
    size_t bytes;
    struct borrowed *payload; /* or NULL */
    alignas(8) char data[];
};

/* Ends the job if it has no whole header. */
struct arrived_batch *batch_copy(const void *data, size_t bytes);

static inline bool worker_has_handed_batches(const struct worker *worker)
{
    return atomic_load(&worker->from_convoys) != NULL;
}

/* Queues those that came in convoys. */
void worker_accept_handed_batches(struct worker *worker);

/* The oldest, which the caller frees, or NULL. */
static inline struct arrived_batch *worker_take_batch(struct worker *worker)
{
    return (struct arrived_batch *)(void *)list_pop(&worker->batches);
}

int batches_listen(struct worker *worker);
