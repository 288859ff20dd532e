/* What a program does after a death: it asks who has died, agrees, and shrinks. None is called with the lock held. */
#pragma once

#include "comm/comm.h"

/* The dead ranks, of both groups, in the order of their deaths; or only those that were acknowledged. */
struct roster *comm_dead_ranks(struct comm *comm, bool acknowledged_only);

/* Acknowledges the first `count` of them, and returns how many are acknowledged. */
int comm_acknowledge_deaths(struct comm *comm, int count);

/* These give an active request. The flag, and the new communicator's members, are set when it completes. */
struct request *comm_start_agreement(struct comm *comm, int *flag);
struct request *comm_start_shrinking(struct comm *comm, struct comm **shrunken);

int comm_agree(struct comm *comm, int *flag);
struct comm *comm_shrink(struct comm *comm);
