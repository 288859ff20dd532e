/* The memory attached to one rank of a dynamic window. Any thread of that rank's process may call these. */
#pragma once

#include "datatype/buffer.h"
#include "rma/control.h"

int attachments_attach(struct control *control, uintptr_t start, size_t bytes);
int attachments_detach(struct control *control, uintptr_t start);
void attachments_clear(struct control *control);

/* Whether every byte that the buffer names is attached. Its gaps need not be. */
bool attachments_cover(struct control *control, const struct buffer *buffer);

COLD int error_not_attached(int rank, uint64_t address, size_t bytes);
