/* Memory that is pinned and known to the network's adapters. Any thread may call these. */
#pragma once

#include "base/compiler.h"

/* Other nodes may put to it and get from it, if they have its key. */
struct registration {
    struct ucp_mem *memory;
    void *key;
    size_t key_bytes;
};

/* NULL, after a warning, if UCX refuses. */
struct registration *fabric_register(void *base, size_t bytes);
void fabric_deregister(struct registration *registration);
void registrations_discard(void);

/* Whether UCX can send straight from this memory. Over RDMA it pins a buffer for writing even to read it, so it cannot
 * if any page is read-only, and a transfer that tried would fail. */
bool fabric_can_pin(const void *base, size_t bytes);
