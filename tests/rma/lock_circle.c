/* lock_circle ring|lock_all|slow: ranks that hold one lock and wait for another. The first two close a circle. */
#include "harness.h"

#include <string.h>

static void lock_own_then_next(MPI_Win window, int rank, int size)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (rank + 1) % size, 0, window);
    MPI_Win_unlock((rank + 1) % size, window);
    MPI_Win_unlock(rank, window);
}

/* Rank 0 holds its own lock and wants rank 1's, which is in MPI_Win_lock_all. That waits for rank 0, or just dawdles.
 */
static void lock_beside_lock_all(MPI_Win window, int rank, bool closes_circle)
{
    int value;
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    if (rank == 1)
        MPI_Win_lock_all(0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Win_unlock(1, window);
        MPI_Win_unlock(0, window);
    } else if (rank == 1) {
        if (closes_circle)
            MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        else
            sleep_milliseconds(500);
        MPI_Win_unlock_all(window);
    } else { /* it waits for a rank that waits, and nobody waits for it */
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Win_unlock(0, window);
        MPI_Win_unlock(rank, window);
    }
}

int main(int argc, char **argv)
{
    int *memory;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(sizeof *memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    if (strcmp(argv[1], "ring") == 0)
        lock_own_then_next(window, rank_in(MPI_COMM_WORLD), size_of(MPI_COMM_WORLD));
    else
        lock_beside_lock_all(window, rank_in(MPI_COMM_WORLD), strcmp(argv[1], "lock_all") == 0);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
