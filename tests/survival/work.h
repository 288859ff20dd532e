/* Pieces of work on a communicator, whose results are checked wherever the calls succeed. */
#pragma once

#include "harness.h"

/* The same seed on every rank chooses the same piece. Gives MPI_SUCCESS, or the error of a death or a revocation, in
 * which case it has revoked `comm`. With the variable ONLY_FILES set, every piece uses the file. */
int work_at_random(MPI_Comm comm, uint64_t seed, const char *file_name);
