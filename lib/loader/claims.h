/* A program may choose an address for a mapping, and as processes all ranks can have the same one. Here the second
 * would replace the first, so the job stops instead. */
#pragma once

#include <stddef.h>

/* On a rank's thread. Addresses that are already mapped, and that nobody has claimed, are taken to be the caller's. */
void claims_add(const char *call, void *start, size_t bytes);
void claims_drop(void *start, size_t bytes);
