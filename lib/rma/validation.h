/* Whether a one-sided operation that came in packets is one that an origin could have sent. Applying a valid one
 * touches only the window, and in a dynamic window only what attachments_cover() is then asked about. */
#pragma once

#include "rma/atomic.h"
#include "rma/wire.h"

/* `type` is its target's, or NULL if that is malformed. `data_bytes` came with the head. */
bool operation_is_valid(const struct window *window, const struct operation_head *head, struct datatype *type,
                        size_t data_bytes);

/* For the next piece of a valid put or accumulate, of which `served` bytes have come. */
bool data_fits_operation(const struct operation_head *head, const struct update *update, size_t served, size_t bytes);
