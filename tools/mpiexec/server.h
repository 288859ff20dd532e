/* The PMIx server, which is libpmix's. Its calls come on a thread of its own. */
#pragma once

#include "job.h"

/* `spawn` runs on the main thread. It starts the job, and says whether it could. */
void server_open(const struct job *first, bool (*spawn)(struct job *job));

void server_add_job(struct job *job);
void server_remove_job(struct job *job);

/* Those by which the process finds the server. */
void server_add_variables(const struct process *process, struct words *variables);

/* For PMIx's thread. NULL if there is none. */
struct job *server_job_named(const char *name);
