/* A process may get past the chooser to MPICH or Intel MPI, which looks for its launcher at PMI_FD. So we listen there,
 * and name the cause. */
#pragma once

#include "job.h"

/* Gives the descriptor that the process is to inherit, or -1 if its MPI is known. */
int other_mpi_prepare(const struct part *part, struct words *variables);
