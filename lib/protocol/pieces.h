/* A message's data in several packets, which the receiver unpacks while the sender packs the next ones: the ways
 * `eager` and `packets`. Nothing else from that sender comes in between, so the receiver needs to remember only one
 * message for each peer. All of this needs the endpoint's lock. */
#pragma once

#include "endpoint/request.h"

/* Makes a send's outgoing one that sends those bytes and completes it. `receive` is the token of the receive that has
 * matched it, or NO_TOKEN if it has yet to match. */
struct outgoing *pieces_aim(struct request *send, token_t receive, size_t first, size_t end);

/* Straight after an announcement: sends what the lane has room for, and counts it in `moved`. It goes to the peer's
 * `receiving`, and is dropped if that is NULL. */
void pieces_send_ahead(struct request *send);

void pieces_register_handlers(void);
