/* How often each endpoint has planned each algorithm. A call that reuses a schedule is not counted, and pays nothing.
 */
#pragma once

#include <stdint.h>

/* `endpoint` is an index, and `algorithm` a row of FOR_EACH_ALGORITHM. This needs the endpoint's lock. */
void plan_count_add(int endpoint, int algorithm);

/* Any thread may call. */
uint64_t plan_count_of(int endpoint, int algorithm);
