/* Nonblocking accesses run the blocking code on threads of their own, so a slow disk never holds up a message.
 *
 * A file has two queues, since a collective access waits for other ranks and an independent one must not wait behind
 * it. A queue has a thread only while it has work. */
#pragma once

#include "io/access.h"

/* Each of these takes over a prepared access, even one with an error. `call` names it in messages. */
int access_start(struct access *access, const char *call, MPI_Request *request);
struct outcome access_run(struct access *access, const char *call);

/* Waits for a request of access_start(), and releases it. */
struct outcome access_finish(MPI_Request *request);

/* These wait for the accesses that have been started. */
void file_drain_collectives(struct file *file);
void file_drain(struct file *file);

/* The error of the writes that have failed with no call to return it, as when their requests were freed. Each is
 * returned once. */
int file_take_unreported_error(struct file *file);
