/* Bulk data that lands straight in the receiver's buffer: a payload that it fetches, or stripes that it invites.
 */
#pragma once

#include "net/worker.h"

/* It must stay until nothing is missing. */
struct landing {
    char *base;
    size_t missing; /* falls as data arrives */
};

/* The landing must be of the payload's size. */
void worker_fetch_payload(struct worker *worker, struct borrowed *payload, struct landing *landing);
void worker_decline_payload(struct worker *worker, struct borrowed *payload);

/* Gives the number by which stripes name the landing, until they have covered it. */
uint64_t landing_open(struct landing *landing);

struct stripe {
    uint64_t landing; /* its number */
    uint64_t offset;
};

/* Raises *pending until the data has been sent. */
void worker_send_stripe(struct worker *worker, address_t to, struct stripe stripe, const void *data, size_t bytes,
                        unsigned *pending);

int stripes_listen(struct worker *worker);
void landings_discard(void);
