/* Messages that wait for their receive: large ones, synchronous ones, and all while the receiver is crowded.
 * The sender announces, and the receiver picks the way (transfer/ways.h):
 *
 *     the data came along   unpack it                                        RECEIVED
 *     staged                unpack it                                        RECEIVED
 *     mapped, kernel        SHARE_COPY; both sides copy pieces; COPIED       RECEIVED
 *     fetch, stripes        see stripes.h
 *     packets               CLEAR; then see pieces.h
 *
 * A sender whose last message was expected does not wait for CLEAR to start on the pieces. A receiver that has no use
 * for them yet drops them, so they take none of its memory.
 *
 * All of this needs the endpoint's lock. */
#pragma once

#include "protocol/delivery.h"

/* Both give false if there is no room for the announcement. The first is for data that fits one packet. */
bool rendezvous_announce_with_data(struct request *send);
bool rendezvous_announce(struct request *send, enum way proposed, enum reach reach);

/* For a receive that has taken an announcement from the queue. */
void rendezvous_accept_arrival(struct request *receive, const struct arrival *arrival);

void rendezvous_cancel(struct request *send);
void rendezvous_register_handlers(void);
