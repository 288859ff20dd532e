/* The name service. A name is known to all jobs of one launcher, and to all of the user's jobs on the publisher's node.
 * It lasts until it is unpublished, or its publisher finalizes. */
#pragma once

#include "endpoint/endpoint.h"

int name_publish(const char *service, const char *port);
int name_unpublish(const char *service, const char *port);
int name_lookup(struct endpoint *endpoint, const char *service, char port[MPI_MAX_PORT_NAME]);
