/* The packets that open and close a rendezvous; see rendezvous.h. */
#pragma once

#include "endpoint/request.h"
#include "transfer/reach.h"

enum { NO_CLAIM = -1 };

struct announcement {
    struct envelope envelope;
    uint64_t bytes;
    token_t send;
    struct exposure exposure;
    uint32_t signature;      /* of its types, if they are checked; or 0 */
    uint16_t basic_type;     /* the handle of the only one, or 0 */
    int8_t claim;            /* which of the sender's copy_claims, or NO_CLAIM */
    uint8_t has_data : 1;    /* which then follows */
    uint8_t offers_copy : 1; /* see shared_copy.h */
};

static_assert(sizeof(struct announcement) == ONE_LINE_BODY, "it is one line, and leaves a packet's room for data");

struct receipt {
    token_t send;
    uint64_t bytes_copied; /* outside any packet */
};

/* Tells the sender that its buffer is free. */
static inline void release_sender(const struct request *receive, size_t bytes_copied)
{
    struct receipt receipt = {receive->partner, bytes_copied};
    packet_send(receive->peer, PACKET_RECEIVED, &receipt, sizeof receipt, NULL, 0);
}
