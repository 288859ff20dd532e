/* The helper is the one thread that Weft adds to a process. It answers for endpoints that nobody attends, and it passes
 * the network's events on to those who sleep. Its event loop serves the monitors too. With WEFT_PROGRESS=thread it is
 * the progress thread.
 *
 * It watches an endpoint from a call for help (fifo/doorbell.h) until nothing has been pending for a while, and ticks
 * only while it watches one whose thread is awake. If that has something pending and took no turn between two ticks, it
 * is adopted: the helper drives it until it is idle, arms its doorbell, and then wakes only when that rings. */
#pragma once

#include "endpoint/endpoint.h"

int helper_start(void);
void helper_stop(void);

/* While the program has nothing of MPI open, the helper answers for it whatever the settings, and ends the process
 * once the program's own threads have all exited. */
void helper_stand_in(bool stands_in);

/* It does this whenever it wakes, which is at least once for each safety net. Returns how long it may sleep. */
typedef uint64_t helper_chore(void);
void helper_set_chore(helper_chore *chore);
