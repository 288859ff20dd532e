/* An endpoint with too many unexpected bytes asks its senders to keep their payloads. All of these need the lock. */
#pragma once

#include "endpoint/peer.h"

/* Whether it has asked us to keep our payloads until it wants them. */
bool peer_is_throttled(struct peer *peer);

/* Tells the senders to keep their payloads, from `culprit` on, and that they need no longer. */
void peers_throttle(struct peer *culprit);
void peers_release(struct endpoint *endpoint);

void throttle_register_handlers(void);
