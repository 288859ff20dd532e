/* Generalized requests whose callbacks are the caller's. */
#pragma once

#include "bindings/dialect.h"

/* In Fortran, `state` is the address of an integer. */
int start_generalized(enum language language, void *query, void *release, void *cancel, void *state,
                      MPI_Request *request);
