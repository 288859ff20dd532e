/* The threads that make the system calls of nonblocking accesses. One that has done its work stays a moment for more of
 * the same rank's, since starting a thread takes longer than a small write. */
#pragma once

#include "endpoint/endpoint.h"

/* Calls `work` on one, or fails if none can be started. */
int file_thread_run(const struct endpoint *rank, void (*work)(void *argument), void *argument);
