/* Where programs that were written for Open MPI look for its extensions. */
#ifndef WEFT_MPI_EXT_H
#define WEFT_MPI_EXT_H

#include "mpix.h"

#define OMPI_HAVE_MPI_EXT_FTMPI 1

#endif
