/* Errors of calls that name no communicator, but a request or a message: they are raised on that one's communicator.
 * Completing a request may drop the communicator's last reference, so the blame holds one until the error is raised. */
#pragma once

#include "endpoint/comm_core.h"

struct blame {
    struct comm_core *comm; /* NULL sends the error to MPI_COMM_SELF */
    int cause;              /* behind MPI_ERR_IN_STATUS: the first request's error, which is what the handler gets */
};

/* Returns `code`. Only the first error of a call is kept. Takes the lock of `comm`, which may be NULL. */
COLD int blame_on(struct blame *blame, struct comm_core *comm, int code);
