/* A send and a receive as one request, which completes with the receive's outcome when both have. */
#pragma once

#include "endpoint/request.h"

/* For a send that shares its memory with the receive: points `outgoing` at a copy, which the caller must free. */
int exchange_copy_aside(struct buffer *outgoing, void **copy);

/* With the lock. Starts two aimed requests from the pool. It takes them over, and that copy, which may be NULL. */
struct request *exchange_start(struct request *send, struct request *receive, void *copy);
