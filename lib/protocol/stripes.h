/* The ways `fetch` and `stripes`, by which large contiguous messages over the network go straight from buffer to
 * buffer. Mostly the announcement has brought a payload, which the receiver fetches, and UCX spreads that over the
 * adapters. Else the message goes in stripes, on one or more FIFOs:
 *
 *     sender                                receiver
 *            <-- STRIPES: my FIFOs ---------
 *            === a stripe on each FIFO =====>
 *            --- STRIPES_DONE -------------->   these two only if spare FIFOs took part: each side
 *            <-- STRIPES_DONE ---------------   polls its spares until the other needs nothing more of them
 *
 * All of this needs the endpoint's lock. */
#pragma once

#include "endpoint/network.h"
#include "endpoint/request.h"
#include "net/payload.h"

/* For a receive that has its peer, its partner and `wanted`. */
void stripes_fetch(struct request *receive, struct borrowed *payload);
void stripes_receive(struct request *receive);

bool stripes_turn(struct network *network);
bool stripes_arm(struct network *network);
bool stripes_use_spares(const struct network *network);
void stripes_discard(struct network *network);
void stripes_register_handlers(void);
