/* The variables that a process starts with. */
#pragma once

#include "job.h"

/* Puts those of our own variables that other hosts are to get among the part's. */
void environment_forward(struct part *part);

/* Ours, as far as the part inherits them, with its own on top. What a launcher above us has said stays only if
 * `keeps_launcher`. */
struct words environment_of_part(const struct part *part, bool keeps_launcher);

/* The process's rank and the sizes, in the job and on its host. */
void environment_add_rank(const struct process *process, struct words *variables);

/* Preloads the stand-ins for another ABI and the loader of thread ranks, as far as they are needed. */
void environment_add_preloads(const struct part *part, int ranks, struct words *variables);
