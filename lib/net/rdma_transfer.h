/* Puts to and gets from another process's registered memory. */
#pragma once

#include "net/worker.h"

/* The key of a registration, for one connection; NULL if that cannot use it. */
struct borrowed *worker_unpack_key(struct worker *worker, address_t to, const void *packed);
void worker_drop_key(struct borrowed *key);

/* Its steps keep no order. If any is pending when the last has been added, the transfer comes out of
 * worker_take_rdma_transfer() later. A drain is pending until all on that connection have taken effect. */
struct rdma_transfer {
    struct list link;
    struct worker *worker;
    struct borrowed *key;
    address_t to;
    unsigned pending;
    void (*finish)(struct rdma_transfer *transfer);
};

enum rdma_step { RDMA_PUT, RDMA_GET, RDMA_DRAIN };

void rdma_transfer_add(struct rdma_transfer *transfer, enum rdma_step step, void *here, uint64_t there, size_t bytes);

static inline struct rdma_transfer *worker_take_rdma_transfer(struct worker *worker)
{
    return (struct rdma_transfer *)(void *)list_pop(&worker->finished);
}
