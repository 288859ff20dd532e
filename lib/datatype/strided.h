/* The inner loops of packing and unpacking. */
#pragma once

#include "base/compiler.h"
#include "base/copy.h"

#include <string.h>

/* Copies `count` runs of `bytes` each, which start `from_stride` apart and land `to_stride` apart. */
void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t bytes, size_t count);

/* For a run of `width` to twice `width` bytes. */
static ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

/* Like memcpy, but with no call for a run of a few numbers. */
static ALWAYS_INLINE void copy_run(char *to, const char *from, size_t bytes)
{
    if (bytes >= 8 && bytes <= 16)
        copy_ends(to, from, bytes, 8);
    else if (bytes >= 4 && bytes < 8)
        copy_ends(to, from, bytes, 4);
    else if (bytes > 16 && bytes <= 32)
        copy_ends(to, from, bytes, 16);
    else
        copy_data(to, from, bytes);
}
