/* A message's data in several packets, which the receiver unpacks while the sender packs the next ones.
 * Nothing else from that sender comes in between, so the receiver needs to remember only one message for each peer.
 * All of this needs the endpoint's lock. */
#pragma once

#include "endpoint/request.h"

/* How much of that buffer is best put into one packet. */
size_t piece_bytes(const struct peer *peer, const struct buffer *buffer);

/* Packs part of a buffer into the end of a reserved packet, in the way that suits the peer. */
void piece_pack(struct peer *peer, const struct buffer *buffer, size_t offset, char *packed, size_t bytes);

/* Makes a send's outgoing one that sends those bytes and completes it. `receive` is the token of the receive that has
 * matched it, or 0 if it has yet to match. */
struct outgoing *pieces_aim(struct request *send, uint64_t receive, size_t first, size_t end);

/* Straight after an announcement: sends what the lane has room for, and counts it in `moved`. It goes to the peer's
 * `receiving`, and is dropped if that is NULL. */
void pieces_send_ahead(struct request *send);

void pieces_register_handlers(void);
