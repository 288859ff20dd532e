#include "exercise.h"

#include <stdlib.h>

enum { LARGE = 3 << 20, SMALL_MESSAGES = 100 };

int exercise(MPI_Comm between, bool is_high)
{
    MPI_Comm all, node;
    MPI_Intercomm_merge(between, is_high, &all);
    int rank = rank_in(all), size = size_of(all), left = (rank + size - 1) % size, right = (rank + 1) % size, sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK_EQUAL(sum, size * (size - 1) / 2);

    char *data = test_allocate(LARGE, 1);
    for (int i = 0; i <= SMALL_MESSAGES; i++) {
        int bytes = i < SMALL_MESSAGES ? i : LARGE;
        pattern_fill(data, (size_t)bytes, (uint64_t)rank);
        MPI_Sendrecv_replace(data, bytes, MPI_BYTE, right, 0, left, 0, all, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data, (size_t)bytes, (uint64_t)left));
    }
    free(data);

    MPI_Win window;
    int *cell;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, all, &cell, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, right, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK_EQUAL(*cell, left);
    MPI_Win_free(&window);

    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int mates = size_of(node);
    MPI_Comm_free(&node);
    MPI_Comm_disconnect(&all);
    return mates;
}
