/* A reduction or an accumulate gives the same bits whether the rank, its helper or its target does the sum. */
#include "harness.h"

#include <fenv.h>

static const double tiny = 0x1p-60, rounded_up = 1 + 0x1p-52;

static void helper_reduces(MPI_Comm comm)
{
    double mine = rank_in(comm) ? tiny : 1, sum = 0;
    MPI_Request request;
    if (rank_in(comm) == 0)
        sleep_milliseconds(20);
    MPI_Iallreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, comm, &request);
    if (rank_in(comm) == 1)
        sleep_milliseconds(100);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == rounded_up);
}

static void helper_accumulates(MPI_Comm comm)
{
    double cell = 1;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, comm, &win);
    if (rank_in(comm) == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Accumulate(&tiny, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, MPI_SUM, win);
        MPI_Win_unlock(1, win);
    } else {
        sleep_milliseconds(100);
    }
    MPI_Win_free(&win);
    CHECK(cell == (rank_in(comm) ? rounded_up : 1));
}

void run_test(MPI_Comm comm)
{
    fesetround(FE_UPWARD);
    helper_reduces(comm);
    helper_accumulates(comm);
    fesetround(FE_TONEAREST);
}
