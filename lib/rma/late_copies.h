/* Under a seed, a put or a get may land at any time until its origin synchronizes, as it may over a network. All ranks
 * share the address space then, so whoever runs at that time makes the copy. None of these needs a lock. */
#pragma once

#include "base/seed.h"
#include "datatype/buffer.h"
#include "rma/window.h"

/* True if it will make the copy later. */
COLD bool late_copy_keep(const struct window *origin, const struct buffer *from, const struct buffer *to, size_t bytes);

/* Lands those that are due, and all of `origin`, which may be NULL. */
COLD void late_copies_land(const struct window *origin);
