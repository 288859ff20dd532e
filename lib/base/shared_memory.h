/* Memory shared between the processes of a node. It has no name in any file system, so nothing is left to clean up:
 * the creator keeps a descriptor open, and hands copies of it to the others. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shared_memory {
    char *base;
    size_t bytes;
    int descriptor; /* -1 once closed, and in those who only map it */
};

size_t page_bytes(void);

/* The memory is zero and takes no pages until they are reserved. /proc shows `label`. */
int shared_memory_create(const char *label, size_t bytes, struct shared_memory *memory);

/* Takes the pages of a range now, so that a shortage is an error here and not a SIGBUS later. */
int shared_memory_reserve(const struct shared_memory *memory, size_t offset, size_t bytes);

/* Calls `lend` only if the descriptor is that of memory created here, which then cannot be closed until it returns. */
void shared_memory_lend(int descriptor, void (*lend)(int descriptor, void *state), void *state);

/* The descriptor stays the caller's. */
int shared_memory_map(int descriptor, size_t bytes, struct shared_memory *memory);

/* Frees the creator's descriptor once everyone has mapped it. The mappings stay. */
void shared_memory_close(struct shared_memory *memory);

void shared_memory_unmap(struct shared_memory *memory);

/* The error for an mmap() that has just failed. */
int error_cannot_map(size_t bytes);
