/* Rank 0 coordinates a file: it has the shared pointer, and grants locks on ranges. It answers in its turns, or its
 * helper does, so neither needs anything of the file system. */
#pragma once

#include "endpoint/token.h"
#include "io/file.h"

/* On every rank: once the file has its context and before any other rank can ask, and after the last answer. */
void coordinator_add_file(struct file *file);
void coordinator_remove_file(struct file *file);

/* The rest wait for the answer, and fail only after a death. */

int shared_pointer_advance(struct file *file, MPI_Offset etypes, MPI_Offset *before);
int shared_pointer_set(struct file *file, MPI_Offset etypes);

enum lock_mode { LOCK_SHARED, LOCK_EXCLUSIVE };

/* Locks that conflict are granted in the order asked. */
int range_lock(struct file *file, enum lock_mode mode, struct file_span span, token_t *lock);
int range_unlock(struct file *file, token_t lock);
