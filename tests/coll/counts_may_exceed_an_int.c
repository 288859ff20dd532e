#include "harness.h"

#include <stdlib.h>

void run_test(MPI_Comm comm)
{
    const MPI_Count count = (MPI_Count)INT32_MAX + 1002, half = count / 2, stride = 4093;
    int rank = rank_in(comm);
    uint8_t *bytes = test_allocate((size_t)count, 1);
    for (MPI_Count i = count - 1; i >= 0; i -= stride)
        bytes[i] = (uint8_t)(rank == 0 ? i : 1);
    MPI_Bcast_c(bytes, count, MPI_UINT8_T, 0, comm);
    MPI_Allreduce_c(MPI_IN_PLACE, bytes, count, MPI_UINT8_T, MPI_SUM, comm);
    for (MPI_Count i = count - 1; i >= 0; i -= stride) {
        CHECK_EQUAL(bytes[i], (uint8_t)(2 * i));
        bytes[i] += (uint8_t)rank;
    }
    MPI_Allgatherv_c(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, bytes, (MPI_Count[]){count - half, half},
                     (MPI_Aint[]){half, 0}, MPI_UINT8_T, comm);
    for (MPI_Count i = count - 1; i >= 0; i -= stride)
        CHECK_EQUAL(bytes[i], (uint8_t)(2 * i + (i < half)));
    free(bytes);
}
