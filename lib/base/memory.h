/* Allocation. Bookkeeping ends the job with a message when memory runs out; what the user sizes returns an error. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* None of these returns NULL, and free() releases all of them. */
__attribute__((malloc, returns_nonnull)) void *allocate(size_t bytes);
__attribute__((malloc, returns_nonnull)) void *allocate_zeroed(size_t count, size_t size);
__attribute__((malloc, returns_nonnull)) void *allocate_lines(size_t bytes); /* zeroed, on cache lines of its own */
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);
__attribute__((malloc, returns_nonnull)) char *duplicate_text(const char *text);

/* Gives MPI_ERR_NO_MEM, naming `purpose`, instead of ending the job. */
int try_allocate(size_t bytes, const char *purpose, void **memory);
