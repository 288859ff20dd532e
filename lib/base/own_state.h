/* What MPI keeps for each process, a rank of mpix_world=endpoints has for itself. */
#pragma once

#include <stddef.h>

/* Gives `shared`, which is the process's, or on a thread of such a rank that rank's version, which starts as `initial`.
 */
__attribute__((returns_nonnull)) void *own_state(void *shared, const void *initial, size_t bytes);
