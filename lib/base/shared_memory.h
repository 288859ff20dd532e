/* Memory shared between the processes of a node. It has no name in any file system, so nothing is left to clean up:
 * the creator keeps a descriptor open, and others of the same user open that through /proc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What another process needs to map it. Plain data, to be sent in a message. */
struct shared_memory_key {
    int32_t pid;
    int32_t descriptor;
    uint64_t bytes;
};

struct shared_memory {
    char *base;
    size_t bytes;
    int descriptor; /* -1 once closed, and in those who only map it */
};

/* The memory is zero and takes no pages until they are reserved. /proc shows `label`. */
int shared_memory_create(const char *label, size_t bytes, struct shared_memory *memory);

/* Takes the pages of a range now, so that a shortage is an error here and not a SIGBUS later. */
int shared_memory_reserve(const struct shared_memory *memory, size_t offset, size_t bytes);

struct shared_memory_key shared_memory_key_of(const struct shared_memory *memory);
int shared_memory_map(struct shared_memory_key key, struct shared_memory *memory);

/* Frees the creator's descriptor once everyone has mapped it. The mappings stay. */
void shared_memory_close(struct shared_memory *memory);

void shared_memory_unmap(struct shared_memory *memory);

/* Opens another process's descriptor anew, as open() does. */
int descriptor_open_from(int pid, int descriptor, int flags);
