/* Puts and gets that the network adapter carries out, with nothing asked of the target's processor. */
#pragma once

#include "rma/target.h"

/* Collective over the communicator that makes the window: registers this rank's memory, and shares the keys. */
int rdma_open(struct window *window, struct comm_core *parent);

/* The rest need the endpoint's lock. */
void rdma_close(struct window *window);

/* Whether the memory of a rank on another node is registered, with a key that our connection can use. */
bool rdma_reaches(struct target *target);

/* For a put or get at such a rank. `request` may be NULL. */
void rdma_send(struct target *target, const struct access *access, MPI_Request *request);

/* Sees to it that `drained` will reach `moved`. */
void rdma_drain(struct target *target);
