/* How much of a nonblocking collective hides behind a stretch of other work between its start and its wait.
 *
 *     alone       start, wait
 *     together    start, stretch, wait                   overlap = 1 - (in the calls + added to the stretch) / alone
 *     lopsided    the same, but only rank 0 has a stretch; the others' time shows how soon its part is done for it
 *
 * A stretch of computing is a fixed amount of work, so time that a progress thread takes from its core counts against
 * the overlap. A stretch of sleep leaves the core free, as a machine with cores to spare would. */
#pragma once

#include "measure.h"

void overlap_print_heading(void);

/* Collective. Rank 0 prints one line for each stretch of the plan. */
void overlap_measure(const struct plan *plan, const struct bench_case *which, struct run *run);
