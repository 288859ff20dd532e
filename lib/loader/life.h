/* The threads of a rank, and its end. */
#pragma once

#include "loader/rank.h"

/* The calls of the main library, which a process that is no MPI program never loads. */
/* clang-format off */
#define FOR_EACH_MPI_CALL(CALL) \
    CALL(PMPI_Init) CALL(PMPI_Finalize) CALL(PMPI_Initialized) CALL(PMPI_Finalized) CALL(PMPI_Comm_rank) \
    CALL(PMPI_Info_create) CALL(PMPI_Info_set) CALL(PMPI_Info_free) CALL(PMPIX_Create_endpoints) \
    CALL(PMPIX_Attach_endpoint) CALL(PMPIX_Detach_endpoint)
/* clang-format on */

extern struct mpi_calls {
#define AS_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    FOR_EACH_MPI_CALL(AS_FIELD)
} mpi;

void life_begin(struct rank ranks[], int count);

/* Makes the calling thread the first of a rank. */
void rank_enter(struct rank *rank);
