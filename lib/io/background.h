/* Nonblocking accesses run the blocking code on threads of their own, so a slow disk never holds up a message.
 *
 * A file has two queues, since a collective access waits for other ranks and an independent one must not wait behind
 * it. A queue has a thread only while it has work. */
#pragma once

#include "io/access.h"

/* `call` names it in messages. With `request` NULL, nobody will wait for it. */
int access_start(const struct access *access, const char *call, MPI_Request *request);

void file_queue_drain(struct file *file, struct file_queue *queue);
