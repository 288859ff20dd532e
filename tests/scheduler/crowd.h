/* Runs a test on more thread ranks than it lets the process have cores. The test is skipped where Weft has no
 * scheduler. */
#pragma once

#include "counters.h"

/* Each test defines these two, and run_test(). */
extern const int crowd_size;
void crowd_prepare(void); /* before there are threads */

/* Collective. Returns when every rank has just been giving way under the scheduler. */
void get_onto_runners(MPI_Comm comm);
