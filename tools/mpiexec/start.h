/* Starts one process of a job, with its streams, its variables and its binding. */
#pragma once

#include "job.h"

/* `variables` is its environment so far, and `descriptor` one that it inherits, or -1. Returns 0; or else the status
 * that the job should end with, and a `problem` that the caller frees. */
int start_process(struct process *process, struct words *variables, int descriptor, char **problem);
