/* Between processes, an alltoall's blocks pass over a stage that holds only some of them at a time, or none. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

static void exchange(MPI_Comm comm, int block, bool in_place)
{
    int rank = rank_in(comm), size = size_of(comm);
    char *out = test_allocate(size, block), *in = test_allocate(2 * (size_t)size, block),
         *second = in + (size_t)size * block;
    for (int to = 0; to < size; to++)
        pattern_fill(out + (size_t)to * block, block, rank * size + to);
    if (in_place)
        memcpy(in, out, (size_t)size * block);
    MPI_Request request; /* it finds the stage free, and the other finds it taken */
    MPI_Ialltoall(in_place ? MPI_IN_PLACE : out, block, MPI_BYTE, in, block, MPI_BYTE, comm, &request);
    MPI_Alltoall(out, block, MPI_BYTE, second, block, MPI_BYTE, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int from = 0; from < 2 * size; from++)
        CHECK(pattern_holds(in + (size_t)from * block, block, from % size * size + rank));
    free(out);
    free(in);
}

void run_test(MPI_Comm comm)
{
    static const int blocks[] = {9001, 262144, 523265, 1046528, 1046529};
    for (size_t i = 0; i < 2 * sizeof blocks / sizeof *blocks; i++)
        exchange(comm, blocks[i / 2], i % 2);
}
