/* Buffered sends, and the buffers that users attach for them. A buffer hangs in a slot of an endpoint, a communicator
 * or a session, and several endpoints may send through one.
 *
 * The attached memory sets how much may be pending, by the standard's arithmetic, but the copies themselves are on the
 * heap. So a buffer never fragments, and its owner can be freed at any time without waiting for a receiver. */
#pragma once

#include "endpoint/request.h"

/* With the lock, and never waits. Uses the buffer of `comm`, or else the one in `session_slot` (which may be NULL), the
 * endpoint's or the process's. A NULL peer makes it do nothing. */
int buffered_send(struct comm_core *comm, struct extension **session_slot, struct peer *peer, int tag,
                  const struct buffer *data);

/* With the lock. A persistent request that does the same each time it is started. */
struct request *buffered_prepare(struct comm_core *comm, struct extension **session_slot, struct peer *peer, int tag,
                                 const struct buffer *data);

/* The rest hold no lock. */

/* After an attempt to start a send gave `code`: if it lacked room, lets earlier sends finish, and says whether it is
 * worth trying again. *attempts starts at 0. */
bool buffered_may_retry(struct endpoint *endpoint, int code, int *attempts);

/* `memory` may be MPI_BUFFER_AUTOMATIC, which sets no limit. */
int send_buffer_attach(struct extension **slot, void *memory, MPI_Count size);

/* Waits for its messages to leave. It stays attached if its size is above `size_limit`. */
int send_buffer_detach(struct extension **slot, struct endpoint *caller, MPI_Count size_limit, void **memory,
                       MPI_Count *size);

/* Each concerns the messages that are in the buffer now, and not later ones. `comm` may be NULL. */
void send_buffer_flush(struct extension **slot, struct endpoint *caller);
struct request *send_buffer_start_flush(struct extension **slot, struct endpoint *caller, struct comm_core *comm);
