/* A job on this host alone, which mpiexec starts and serves itself. */
#pragma once

#include "job.h"

_Noreturn void local_run(struct job *job);
