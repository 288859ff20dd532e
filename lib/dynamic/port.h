/* A port is a listening TCP socket. Its name holds the host's addresses and a secret, without which nobody gets in:
 *
 *     weft://192.0.2.7,198.51.100.7:40123/5f0c...
 *
 * The porter checks the secret at once, and queues those who know it for MPI_Comm_accept. */
#pragma once

#include "endpoint/request.h"

int port_open(char name[MPI_MAX_PORT_NAME]);
int port_close(const char *text);

/* Each gives a link that the caller closes. If nobody has come by the deadline, the first gives -1 and no error. */
int port_accept(struct comm_core *comm, const char *text, uint64_t deadline, int *link);
int port_connect(struct comm_core *comm, const char *text, size_t seconds_to_wait, int *link);
