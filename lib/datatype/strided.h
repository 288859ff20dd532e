/* The inner loop of packing and unpacking. */
#pragma once

#include "base/abi.h"

/* Copies `count` runs of `bytes` each, which start `from_stride` apart and land `to_stride` apart. */
void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t bytes, size_t count);
