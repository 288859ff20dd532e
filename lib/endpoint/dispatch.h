/* The kinds of packet, and who handles each. */
#pragma once

#include "endpoint/peer.h"

enum packet_kind {
    PACKET_MESSAGE,  /* an envelope and its data */
    PACKET_LANE,     /* later packets come by a new lane */
    PACKET_SHUTTLE,  /* says where a packet lies */
    PACKET_THROTTLE, /* over the network, stands in for a FIFO's `crowded` flag */
    PACKET_ANNOUNCE,
    PACKET_CLEAR,
    PACKET_PIECE,
    PACKET_SHARE_COPY,
    PACKET_COPIED,
    PACKET_RECEIVED,
    PACKET_CANCELLED,
    PACKET_STRIPES,
    PACKET_STRIPES_DONE,
    PACKET_PARTITION_GO,
    PACKET_PARTITION_DATA,

    /* Those above matter only to a receiver that has a request for them. The rest call its helper. */
    FIRST_UNINVITED_PACKET,
    PACKET_CANCEL = FIRST_UNINVITED_PACKET,
    PACKET_NESTED,   /* a schedule and a request of a sibling endpoint that it nests */
    PACKET_RMA_TYPE, /* a piece of the next operation's target type */
    PACKET_RMA_OPERATION,
    PACKET_RMA_MORE,
    PACKET_RMA_ANSWER,
    PACKET_RMA_NOTICE,
    PACKET_FILE_QUESTION,
    PACKET_FILE_ANSWER,
    PACKET_CLOSING_QUESTION,
    PACKET_CLOSING_ANSWER,
    PACKET_DAMAGE,
    PACKET_CONSENSUS,
    PACKET_KINDS,
};

static_assert((int)PACKET_KINDS <= STAMP_KINDS, "a stamp holds any kind");

/* The body is aligned to 8 and is gone when the handler returns. A handler may send, and must not wait. */
typedef void packet_handler(struct peer *from, const void *body, size_t bytes);

void packet_dispatch(struct peer *from, unsigned kind, const void *body, size_t bytes);

/* The same, after checking that the packet may come that way and has a whole head. */
void packet_dispatch_from_network(struct peer *from, unsigned kind, const void *body, size_t bytes);

/* Ends the job. `fault` completes "a packet that ...". */
COLD _Noreturn void packet_reject(const struct peer *from, const char *fault);

#define NEVER_OVER_NETWORK SIZE_MAX

/* Register before the first packet of that kind can arrive. Registering again is harmless. The handler may count on a
 * body of at least `head_bytes`, or on a sender that shares memory if that is NEVER_OVER_NETWORK. */
void packet_register(enum packet_kind kind, packet_handler *handler, size_t head_bytes);
