/* A program that a rank starts inherits the launcher's variables, and would pass for that rank. So the first process to
 * start MPI claims the rank, by a socket in no file system that is named after those variables. */
#pragma once

#include <stdbool.h>

/* False if another of this user's processes has the claim. It lasts until the process ends or execs. */
bool claim_rank(void);
