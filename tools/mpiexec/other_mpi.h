/* A script, or Python, may load MPICH's or Intel MPI's library without our seeing it beforehand. That library looks for
 * its launcher at PMI_FD. So we listen there, and say what to add. */
#pragma once

#include "job.h"

/* Gives the descriptor that the process is to inherit, or -1 if its MPI is known. */
int other_mpi_prepare(const struct part *part, struct words *variables);
