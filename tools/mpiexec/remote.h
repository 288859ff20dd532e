/* A job on several hosts. We place its processes, and prterun starts a proxy for each and serves PMIx. */
#pragma once

#include "job.h"

/* Fills in each host's `units`, by a short job of its own. */
void remote_count_units(struct job *job);

_Noreturn void remote_run(struct job *job);
