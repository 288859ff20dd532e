/* Even ranks move a unit between two ranks' accounts under both exclusive locks, upwards and then downwards. Odd ranks
 * meanwhile add up all accounts under MPI_Win_lock_all. All finish, and no sum sees half a move. */
#include "harness.h"

enum { ROUNDS = 60 };

static void move_unit(MPI_Win window, int first, int second)
{
    const int one = 1, minus_one = -1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first, 0, window);
    MPI_Accumulate(&one, 1, MPI_INT, first, 0, 1, MPI_INT, MPI_SUM, window);
    sleep_milliseconds(1); /* so that MPI_Win_lock_all comes in between */
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, second, 0, window);
    MPI_Accumulate(&minus_one, 1, MPI_INT, second, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(second, window);
    MPI_Win_unlock(first, window);
}

static void check_total(MPI_Win window, int size)
{
    int total = 0;
    MPI_Win_lock_all(0, window);
    for (int rank = 0; rank < size; rank++) {
        int account;
        MPI_Get(&account, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
        MPI_Win_flush(rank, window);
        total += account;
    }
    MPI_Win_unlock_all(window);
    CHECK_EQUAL(total, 0);
    sleep_milliseconds(1);
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), *account;
    MPI_Win window;
    MPI_Win_allocate(sizeof *account, sizeof *account, MPI_INFO_NULL, comm, &account, &window);
    *account = 0;
    for (int downwards = 0; downwards < 2; downwards++) {
        MPI_Barrier(comm);
        for (int round = 0; round < ROUNDS; round++) {
            int low = (rank + round) % (size - 1), high = size - 1;
            if (rank % 2 == 1)
                check_total(window, size);
            else if (downwards)
                move_unit(window, high, low);
            else
                move_unit(window, low, high);
        }
    }
    MPI_Win_free(&window);
}
