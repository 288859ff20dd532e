/* The lock of each rank of a window. The ranks of its node work on it in shared memory; for an origin on another node,
 * the rank's endpoint does the same in its place. */
#pragma once

#include "rma/window.h"
#include "rma/wire.h"

/* Without the endpoint's lock. Returns when the lock of `rank`, which is on this node, is ours. A shared request waits
 * behind exclusive ones for `patience` nanoseconds. */
void lock_acquire_on_node(struct window *window, int rank, enum lock_kind kind, uint64_t patience);

/* The rest need the endpoint's lock. */
void lock_release_on_node(struct window *window, int rank, enum lock_kind kind);

/* These are for our own rank's lock. */
void lock_queue_remote_waiter(struct window *window, struct peer *origin, uint64_t token, enum lock_kind kind);
void lock_let_overtake(struct window *window, const struct peer *origin);
void lock_serve_remote_waiters(struct window *window);
