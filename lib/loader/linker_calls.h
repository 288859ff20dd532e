/* A stack on a rank's thread has frames of the rank's and of the host's, and each side has its own dynamic linker. So
 * the host's functions that find an object by its address also ask the rank, and the rank's ask these two. */
#pragma once

#include "loader/contract.h"

void linker_calls_start(void);
int host_find_object(void *address, void *found);
int host_visit_objects(object_visitor *visit, void *state); /* only those that have a facade */
