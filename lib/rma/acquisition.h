/* An origin's wait for the locks of a window, on any path. Neither holds the endpoint's lock. */
#pragma once

#include "rma/target.h"

/* Returns once the lock is ours. `holds_others` says that this origin has further locks of the window. */
int acquire_lock(struct target *target, enum lock_kind kind, bool holds_others);

/* The shared locks of all ranks on this node. It never keeps some of them for long while it waits for another, so it
 * cannot deadlock with ranks that hold several exclusive ones. */
int acquire_locks_on_node(struct window *window);
