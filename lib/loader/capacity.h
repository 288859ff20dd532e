/* The system's limits on how many ranks a process can hold. Each check ends the job with the limit and the cure. */
#pragma once

#include <stdbool.h>

/* For descriptors and tasks. */
void capacity_check(int rank_count);

long mappings_in_use(void);

/* `needed` are those of the whole process once all its ranks are loaded. */
bool mappings_are_scarce(long needed);
void mappings_check(long needed, int rank_count);

/* The limit if it has been reached, or 0. This takes no lock. */
long mappings_limit_reached(void);
