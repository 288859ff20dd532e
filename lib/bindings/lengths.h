/* The lengths of converted arrays that no argument gives. A null communicator gives 0, and the call complains of it. */
#pragma once

#include "bindings/dialect.h"

int count_peers(MPI_Comm comm);
int count_sent_blocks(MPI_Comm comm, const void *send_buffer);
int count_sources(MPI_Comm comm);
int count_destinations(MPI_Comm comm);

/* For an array that only the root need give. */
int count_at_root(MPI_Comm comm, int root, int count);

static inline int count_if_given(const int *count)
{
    return count ? *count : 0;
}

/* Only integers of 8 bytes need these. The arrays are still the caller's. */
int count_dimensions(MPI_Comm comm);
MPI_Count count_edges(int nodes, const fortran_integer index[]);
MPI_Count sum_of(int count, const fortran_integer values[]);
