/* A send and a receive as one request, which completes with the receive's outcome when both have. */
#pragma once

#include "endpoint/request.h"

/* With the lock. Starts two aimed requests from the pool, and takes them over even if it fails.
 * If they share their memory, say so with `replaces`: the send then goes from a copy. */
int exchange_start(struct request *send, struct request *receive, bool replaces, struct request **both);
