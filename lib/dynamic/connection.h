/* Making an intercommunicator with a group that may belong to another job. Each of these checks its arguments. */
#pragma once

#include "comm/comm.h"

/* Collective. The root gets a link from `find_link`, and only then do the groups meet. Errors reach all ranks. */
typedef int link_finder(struct comm_core *comm, void *state, int *link);
int connect_groups(struct comm *local, int root, link_finder *find_link, void *state, MPI_Comm *result);

int comm_accept(struct comm *local, int root, const char *port, MPI_Info info, MPI_Comm *result);
int comm_connect(struct comm *local, int root, const char *port, MPI_Info info, MPI_Comm *result);

/* Over a socket of the user's, which stays open and has nothing of ours left in it. */
int comm_join(struct comm *self, int socket, MPI_Comm *result);

/* For MPI_Init in a spawned job. */
int connect_to_parent(void);
