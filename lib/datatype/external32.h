/* The standard's portable representation: big-endian, IEEE 754, with fixed sizes and no padding. */
#pragma once

#include "datatype/buffer.h"

/* Each moves count * external_size bytes, or stops with MPI_ERR_CONVERSION at a value that does not fit. */
int external32_pack(const struct buffer *from, void *packed);
int external32_unpack(const struct buffer *to, const void *packed);

/* Stops after that many entries of the type map. */
int external32_unpack_entries(const struct buffer *to, const void *packed, MPI_Count entries);
