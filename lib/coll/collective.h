/* The collectives that the library itself uses. They count in a communicator's order of collectives like the user's.
 * None is called with the lock held, and MPI_IN_PLACE as the base of `send` means what it means in MPI. */
#pragma once

#include "datatype/op.h"
#include "endpoint/request.h"

/* Which ranks of an intercommunicator take part. On an intracommunicator both mean all. */
enum side {
    BOTH_SIDES, /* as MPI defines the collective */
    LOCAL_SIDE, /* the caller's group alone, as if it were an intracommunicator */
};

int coll_barrier(struct comm_core *comm, enum side side);
int coll_bcast(struct comm_core *comm, enum side side, struct buffer buffer, int root);
int coll_allreduce(struct comm_core *comm, enum side side, struct buffer send, struct buffer receive, struct op *op);

/* `receive`, and `send` in the alltoall, describe the block of one rank, as in MPI. */
int coll_allgather(struct comm_core *comm, enum side side, struct buffer send, struct buffer receive);
int coll_alltoall(struct comm_core *comm, struct buffer send, struct buffer receive);

/* Starts giving every rank, of both groups if there are two, the context that one of them mints. When *context is
 * set, `finish` runs under the lock, and then the request completes. */
int coll_share_context(struct comm_core *comm, uint64_t *context, void (*finish)(void *state), void *state,
                       struct request **request);

/* Checks WEFT_ALGORITHMS at start-up. */
int coll_configure(void);
