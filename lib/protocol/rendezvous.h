/* Messages that wait for their receive: large ones, synchronous ones, and all while the receiver is crowded.
 * The sender announces, and the receiver picks the way:
 *
 *     the data came along   unpack it                                        RECEIVED
 *     it is on a stage      unpack it                                        RECEIVED
 *     it can be reached     SHARE_COPY; both sides copy pieces; COPIED       RECEIVED
 *     over the network      see stripes.h
 *     otherwise             CLEAR; then see pieces.h
 *
 * A sender whose last message was expected does not wait for CLEAR to start on the pieces. A receiver that has no use
 * for them yet drops them, so they take none of its memory.
 *
 * All of this needs the endpoint's lock. */
#pragma once

#include "endpoint/request.h"
#include "protocol/delivery.h"

/* Whether its receiver can read it where it is, though that is another process. */
bool rendezvous_is_staged(const struct request *send);

/* False if there is no room for the announcement. */
bool rendezvous_announce(struct request *send, bool with_data);

void rendezvous_accept(struct request *receive, struct peer *from, const struct announcement *announcement,
                       bool has_just_come);
void rendezvous_cancel(struct request *send);
void rendezvous_register_handlers(void);
