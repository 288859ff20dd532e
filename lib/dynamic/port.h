/* A port is a listening TCP socket for each address in its name. The helper checks a caller's secret at once, and
 * queues those who know it for MPI_Comm_accept. */
#pragma once

#include "dynamic/port_name.h"
#include "endpoint/request.h"

int port_open(enum port_reach reach, char text[MPI_MAX_PORT_NAME]);
int port_close(const char *text);

/* Each gives a link that the caller closes. If nobody has come by the deadline, the first gives -1 and no error. */
int port_accept(struct comm_core *comm, const char *text, uint64_t deadline, int *link);
int port_connect(struct comm_core *comm, const char *text, size_t seconds_to_wait, int *link);
