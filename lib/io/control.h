/* The collective calls that open, change and close a file. Each checks its arguments, first lets the file's
 * nonblocking accesses finish, and fails on every rank if it does on one. */
#pragma once

#include "comm/comm.h"
#include "io/file.h"

int file_open(struct comm *comm, const char *name, int mode, MPI_Info info, MPI_File *handle);

/* Syncs, and closes the system's file, whatever the result. The handle lasts until file_free(), for the error handler's
 * sake. */
int file_close(struct file *file);
void file_free(struct file *file);

int file_sync(struct file *file);
int file_resize(struct file *file, MPI_Offset size);
int file_reserve(struct file *file, MPI_Offset size);
int file_set_hints(struct file *file, MPI_Info info);
int file_set_atomicity(struct file *file, bool is_atomic);
int file_set_view(struct file *file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                  const char *datarep, MPI_Info info);
int file_seek_shared(struct file *file, MPI_Offset offset, int whence);

/* These are local. */
int file_seek(struct file *file, MPI_Offset offset, int whence);
int file_byte_offset(const struct file *file, MPI_Offset etypes, MPI_Offset *offset);
int file_require_random_access(const struct file *file);
