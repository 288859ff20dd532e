/* The memory of MPI_Alloc_mem, which the other processes of the node can map. It lies in a few chunks of shared memory,
 * which are listed in the segment's header and last as long as the process. Any thread may call. */
#pragma once

#include "fifo/pool.h"

struct heap_block {
    char *start;
    int size_class; /* it has room for 2 to this power */
    bool keeps_pages;
    struct heap_block *next_free;
};

/* NULL where nobody else could use it or it cannot be had, and ordinary memory has to do. */
struct heap_block *heap_take(size_t bytes, size_t alignment);
void heap_give_back(struct heap_block *block);

static inline bool heap_holds(const void *start, size_t bytes)
{
    return heap_chunk_of(pool.header, (uintptr_t)start, bytes) != NO_CHUNK;
}
