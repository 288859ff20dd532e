/* A memory barrier run on other cores, by the kernel's membarrier. It lets a hot path go without a fence, as long as
 * the rare path that races with it calls this. */
#pragma once

#include <stdbool.h>

enum barrier_reach { REACH_PROCESS, REACH_NODE };

/* Call before any thread of the library's starts: the kernel takes milliseconds over a process with several. */
void core_barriers_register(void);

/* False where the kernel refuses it. Both sides must then fence. */
bool core_barrier_works(enum barrier_reach reach);

void core_barrier(enum barrier_reach reach);
