/* A contiguous copy of an array section, for a call to work on.
 *
 * A call may write only a part of its buffer, while the program or another call writes the rest. So only what has
 * changed in the copy goes back. What the call wrote without changing it need not: nobody else may have written there.
 */
#pragma once

#include "bindings/descriptor.h"

enum copy_use {
    COPY_IS_READ,
    COPY_GETS_ELEMENTS, /* the call writes an element whole or not at all */
    COPY_GETS_BYTES,
};

struct section_copy *section_copy_open(const struct descriptor *array, enum copy_use use);
void *section_copy_data(struct section_copy *copy);

/* Writes the changes back, and frees it. */
void section_copy_close(struct section_copy *copy);
