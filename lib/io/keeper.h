/* Rank 0 keeps a file's shared pointer, and the locks of atomic mode. It answers in its turns, or its helper does, so
 * neither needs anything of the file system. Each of these waits for the answer. */
#pragma once

#include "io/file.h"

void keeper_register_handlers(void);

/* Returns the pointer as it was before. */
MPI_Offset shared_pointer_advance(struct file *file, MPI_Offset etypes);
void shared_pointer_set(struct file *file, MPI_Offset etypes);

/* Readers may share a range. Locks are granted in the order asked. The result is for unlocking. */
uint64_t range_lock(struct file *file, enum direction direction, MPI_Offset low, MPI_Offset high);
void range_unlock(struct file *file, uint64_t lock);
