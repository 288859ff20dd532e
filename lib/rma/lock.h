/* The lock of each rank of a window. Mates work on it in shared memory; for a stranger, an origin on another
 * node, the rank's endpoint does the same in its place. */
#pragma once

#include "rma/window.h"
#include "rma/wire.h"

/* Without the endpoint's lock. Returns when the lock of `rank`, which is on this node, is ours. */
void lock_acquire_mate(struct window *window, int rank, enum lock_kind kind);

/* The rest need the endpoint's lock. */
void lock_release_mate(struct window *window, int rank, enum lock_kind kind);

/* These two are for our own rank's lock. */
void lock_queue_stranger(struct window *window, struct peer *origin, uint64_t token, enum lock_kind kind);
void lock_serve_strangers(struct window *window);
