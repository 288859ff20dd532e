/* The host's first thread does for its ranks what a launcher does for processes. */
#pragma once

#include "loader/rank.h"

/* From now on signals wait for supervise(). */
void supervisor_start(void);

/* Hands signals to the ranks until all have ended, and gives the wait status of the first that failed, or 0. It does
 * not return if a rank's end must end the job. */
int supervise(struct rank all[], int count);

/* Ends the process as one with that wait status ended. */
_Noreturn void end_as(int status);
