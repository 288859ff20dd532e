/* A fault must end a job whatever the job has done before. FAULT_SETTING says what that is:
 *
 *     plain (or unset)   it has called MPI_Init
 *     spawn              it has also spawned a child, which has disconnected and ended
 *     session            it has no MPI_COMM_WORLD, and is in its second session */
#pragma once

#include "harness.h"

/* Starts MPI, and gives a communicator of all the job's processes. The child of "spawn" never returns. */
MPI_Comm setting_start(char *program);

void setting_end(MPI_Comm comm);

bool setting_is(const char *name);
