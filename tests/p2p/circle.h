/* The ranks of a test stand in a circle: each sends to its right and receives from its left. */
#pragma once

#include "harness.h"

#include <stdlib.h>
#include <string.h>

/* Large enough that a send cannot finish before its receive is posted. */
enum { LARGE_BYTES = 1 << 20 };

struct circle {
    MPI_Comm comm;
    int rank;
    int size;
    int left;
    int right;
};

static inline struct circle circle_of(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    return (struct circle){comm, rank, size, (rank + size - 1) % size, (rank + 1) % size};
}

/* The caller frees it. */
static inline char *patterned(size_t bytes, int seed)
{
    char *data = test_allocate(bytes, 1);
    pattern_fill(data, bytes, (uint64_t)seed);
    return data;
}

static inline int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline bool was_cancelled(const MPI_Status *status)
{
    int flag = -1;
    MPI_Test_cancelled(status, &flag);
    return flag;
}

static inline bool is_complete(MPI_Request request)
{
    int flag = -1;
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

#define CHECK_STATUS(status, source, tag, bytes)                                                                       \
    (CHECK_EQUAL((status).MPI_SOURCE, source), CHECK_EQUAL((status).MPI_TAG, tag),                                     \
     CHECK_EQUAL(count_in(&(status), MPI_BYTE), bytes), CHECK(!was_cancelled(&(status))))

#define CHECK_EMPTY_STATUS(status) CHECK_STATUS(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0)
