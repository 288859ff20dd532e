/* The helper and the threads of files run callbacks of the program's. A rank's code needs the rank's C library,
 * descriptors and signal handlers, so they hand those calls to its deputy: a thread that the rank starts once it has
 * any. */
#pragma once

#include "loader/rank.h"

void deputy_start(struct rank *rank); /* on one of the rank's threads */

/* Returns when the call has, or the rank has ended. */
void deputy_run(struct rank *rank, void (*run)(void *argument), void *argument);
