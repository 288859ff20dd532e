/* A file as the system has it. Errors name the file and the system's reason, in the class that MPI has for it. */
#pragma once

#include "base/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct storage {
    int descriptor; /* each rank has its own, or -1 */
    char *path;
    bool caches_per_node; /* NFS: one node sees another's writes only by way of a lock */
    size_t block_bytes;
};

/* The path in a file's name, which may start with the name of a file system, as in "nfs:/home/data". */
int storage_path_of(const char *name, const char **path);

int storage_open(struct storage *storage, const char *path, int flags, mode_t permissions);
int storage_close(struct storage *storage); /* keeps the path */
int storage_delete(const char *path);

/* A write is whole or an error. A read is short only at the end of the file. */
int storage_write(const struct storage *storage, const void *data, size_t bytes, MPI_Offset at);
int storage_read(const struct storage *storage, void *data, size_t bytes, MPI_Offset at, size_t *got);

int storage_size(const struct storage *storage, MPI_Offset *size);

/* The offset at which reading ends: the size, or the highest there is for a device. */
int storage_end(const struct storage *storage, MPI_Offset *end);

int storage_resize(const struct storage *storage, MPI_Offset size);
int storage_reserve(const struct storage *storage, MPI_Offset size);
int storage_sync(const struct storage *storage);

/* Makes this node's cache of the file agree with the server's, if there is one and it grants locks. */
void storage_refresh(const struct storage *storage);
