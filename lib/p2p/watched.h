/* What the profile, the trace and the checker ask of the program's sends and receives. */
#pragma once

#include "endpoint/ledger.h"
#include "endpoint/request.h"

/* Without the lock, as a call is given a buffer. Refuses one that overlaps another request's. */
COLD int watch_transfer(const struct comm_core *comm, struct buffer buffer, int rank, int tag, bool is_send);

/* With the lock, for a new request of the program's that has not started. It owns its buffer until it is retired. */
COLD void watch_request(struct request *request);

COLD void watch_arrival(const struct comm_core *comm, struct outcome outcome);

/* An error if the rank has requests or messages left. NULL stands for all ranks of the process. */
int check_nothing_is_left(struct endpoint *home);
