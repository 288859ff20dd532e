/* The helper is the one thread that Weft adds to a process. It answers for endpoints that nobody attends, and it passes
 * the network's events on to those who sleep. Its event loop serves the monitors too. With WEFT_PROGRESS=thread it is
 * the progress thread.
 *
 * It ticks only while some endpoint is in use by a thread that is awake. An endpoint that took no turn between two
 * ticks is adopted: the helper drives it until it is idle, arms its doorbell, and then wakes only when that rings. */
#pragma once

#include "endpoint/endpoint.h"

int helper_start(void);
void helper_stop(void);

/* While the program has nothing of MPI open, the helper answers for it whatever the settings, and ends the process
 * once the program's own threads have all exited. */
void helper_stand_in(bool stands_in);

/* Has it call this whenever it wakes, which is at least once for each safety net. */
void helper_set_chore(void (*chore)(void));
