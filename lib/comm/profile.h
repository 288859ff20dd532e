/* The profile and the trace, as spec/profiling.md describes them, out of the ledgers. */
#pragma once

#include "comm/comm.h"

/* As the library starts. */
int profile_begin(void);

/* From now on these endpoints are the ranks. */
void profile_note_ranks(struct roster *ranks);

/* Collective. Process 0 writes the files that the settings name. */
int profile_write(struct comm_core *world);
