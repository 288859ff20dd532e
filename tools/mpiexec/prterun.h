/* Finding prterun, or Open MPI 4's mpirun, and saying what it is to start. */
#pragma once

#include "job.h"

/* WEFT_LAUNCHER is set. */
bool prterun_is_demanded(void);

/* Refuses if there is none. */
const char *prterun_path(void);

/* It starts a proxy for each process; or, while the job has none, one that counts on each host. */
struct words prterun_command(struct job *job, char *secret);
struct words prterun_environment(void);
