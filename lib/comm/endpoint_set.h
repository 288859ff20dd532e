/* Phase two: the endpoints that a program creates, their communicators, and the threads attached to them. */
#pragma once

#include "comm/comm.h"

/* Collective over MPI_COMM_WORLD. A wrong argument on any process fails the call on all, and changes nothing. */
int endpoint_set_create(int count, MPI_Info info, MPIX_Endpoint handles[]);
int endpoint_set_free(int count, MPIX_Endpoint handles[]);

/* The two local parts of freeing, for MPI_Finalize. */
int endpoint_set_delete_attributes(void);
void endpoint_set_dissolve(void);

/* Collective over `parent`. */
int comm_create_endpoints(struct comm *parent, int count, MPI_Info info, MPI_Comm comms[]);

int endpoint_attach(MPIX_Endpoint handle);
void endpoint_detach(void);
