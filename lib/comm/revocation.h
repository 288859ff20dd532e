/* Telling the ranks of a communicator to stop waiting: for anything on it, or for its collectives.
 *
 * A rank tells all others itself, in one round, since one that has freed the communicator could pass nothing on. If it
 * dies meanwhile, those who have acted on its word tell all others again. */
#pragma once

#include "comm/comm.h"

/* Without the lock. */
void comm_revoke(struct comm *comm);
bool comm_is_revoked(struct comm *comm);

/* The rest need the lock. */

/* The error of a message with this envelope that has yet to be matched, or MPI_SUCCESS. `source` is whom a receive or
 * a probe waits for, or MPI_PROC_NULL. Unless the death has been acknowledged, MPI_ANY_SOURCE gives
 * MPIX_ERR_PROC_FAILED_PENDING. */
int comm_failure_of(struct comm_core *core, const struct envelope *envelope, int source);

/* For a collective that has lost a transfer with this envelope. */
void comm_give_up_collectives(struct comm_core *core, const struct envelope *envelope);

/* After deaths. */
void revocations_repeat(struct endpoint *endpoint);

void revocations_register_handler(void);
