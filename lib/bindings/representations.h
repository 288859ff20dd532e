/* Data representations whose functions are the caller's. */
#pragma once

#include "bindings/dialect.h"

int register_datarep(enum language language, const char *name, void *read, void *write, void *extent, void *state);
int register_datarep_c(enum language language, const char *name, void *read, void *write, void *extent, void *state);

/* Only their addresses count, as the program sees them. */
EXPORTED void mpi_conversion_fn_null_(void);
EXPORTED void mpi_conversion_fn_null_c_(void);
