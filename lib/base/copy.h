/* Copying a program's data, whose addresses are not ours to choose.
 *
 * glibc 2.36 copies from just over 2 KiB up to the size of the second cache by `rep movsb`. On AMD's Zen 3 that runs at
 * a twentieth of its speed if the target lies 1 to 31 bytes further into its page than the source. Such pairs are
 * common: a large block of malloc's starts 16 bytes into a page, and a packet's data 24. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { LONGEST_VECTOR_COPY = 2 * KIB, LONGEST_STRING_COPY = MIB, ALIASING_PERIOD = 4 * KIB, SLOW_DISTANCES = 31 };

void copy_in_slices(char *to, const char *from, size_t bytes);

/* Like memmove. */
static ALWAYS_INLINE void copy_data(void *to, const void *from, size_t bytes)
{
    uintptr_t distance = (uintptr_t)to - (uintptr_t)from;
    if (bytes > LONGEST_VECTOR_COPY && unlikely((distance - 1) % ALIASING_PERIOD < SLOW_DISTANCES))
        copy_in_slices(to, from, bytes);
    else
        memmove(to, from, bytes);
}
