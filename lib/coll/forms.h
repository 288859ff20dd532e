/* The three forms of a collective. None is called with the lock. `neighbours` is NULL but for a neighbourhood that has
 * a topology. */
#pragma once

#include "coll/call.h"

int call_run(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours);
int call_start(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
               MPI_Request *request);
int call_prepare(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
                 MPI_Request *request);

/* request_wait() for a request whose class is collective. */
void call_wait(struct request *request);
