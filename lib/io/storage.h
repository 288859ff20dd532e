/* A file as the system has it. Errors name the file and the system's reason, in the class that MPI has for it. */
#pragma once

#include "base/abi.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The offsets from `low` up to `high`. */
struct file_span {
    MPI_Offset low, high;
};

#define WHOLE_FILE ((struct file_span){0, INT64_MAX})

struct storage {
    int descriptor; /* each rank has its own, or -1 */
    char *path;
    size_t block_bytes;
    bool is_pipe;   /* or a terminal, or anything else that cannot seek: reads and writes ignore their offsets */
    bool is_on_nfs; /* whose clients keep their caches coherent only by way of locks */
    pthread_mutex_t lock_owner; /* the system's locks belong to the descriptor, so one thread at a time takes any */
};

/* The path in a file's name, which may start with the name of a file system, as in "nfs:/home/data". */
int storage_path_of(const char *name, const char **path);

/* With O_NONBLOCK it does not wait for a pipe's other end, but reads and writes still do. */
int storage_open(struct storage *storage, const char *path, int flags, mode_t permissions);
int storage_close(struct storage *storage); /* keeps the path */
int storage_delete(const char *path);

/* These go around writes. Linux's NFS client widens an unlocked write to whole pages, and so would write stale bytes
 * over those of another node. Elsewhere they do nothing. No wait for another rank may come between them. */
int storage_begin_writing(struct storage *storage, struct file_span span);
int storage_end_writing(struct storage *storage, struct file_span span);

/* A write is whole or an error. A read is short only at the end of the file. */
int storage_write(const struct storage *storage, const void *data, size_t bytes, MPI_Offset at);
int storage_read(const struct storage *storage, void *data, size_t bytes, MPI_Offset at, size_t *got);

int storage_size(const struct storage *storage, MPI_Offset *size);

/* The offset at which reading ends: the size, or the highest there is for a device. */
int storage_end(const struct storage *storage, MPI_Offset *end);

int storage_resize(struct storage *storage, MPI_Offset size);
int storage_reserve(struct storage *storage, MPI_Offset size);
int storage_sync(const struct storage *storage);

/* Makes this node's cache of the file agree with the server's, if there is one and it grants locks. */
void storage_refresh(struct storage *storage);
