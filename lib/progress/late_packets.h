/* Under a seed, a packet may arrive late, as it may over a network. Those of one sender keep their order, and those of
 * others pass them. That varies what a wildcard matches, and what a test or a probe sees. These need the lock. */
#pragma once

#include "endpoint/endpoint.h"
#include "fifo/ring.h"

struct late_packet {
    struct list link; /* the earliest comes first */
    uint64_t time;
    address_t from;
    uint32_t stamp;
    alignas(8) char body[];
};

/* For a packet in the inbox. True if it has kept a copy, which a later turn handles. */
COLD bool late_packet_keep(struct endpoint *endpoint, address_t from, uint32_t stamp, const void *body);

/* The earliest, left in its place, or NULL. */
struct late_packet *late_packet_first(const struct endpoint *endpoint);

/* Takes out the earliest if it is due, for the caller to free. Otherwise NULL. */
COLD struct late_packet *late_packet_take(struct endpoint *endpoint);
