/* A rod is cut into blocks, and each step of each block is an OpenMP task. A task that exchanges a halo is detached: it
 * returns at once, and its completion callback releases the tasks that depend on it. So no thread ever waits for a
 * message, and a single one is enough.
 *
 *     mpicc -O2 -fopenmp halo_tasks.c -o halo_tasks
 *     OMP_NUM_THREADS=2 mpiexec -n 2 ./halo_tasks */
#include <mpix.h>

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 4, CELLS = 100, LENGTH = BLOCKS * CELLS, STEPS = 20 };

/* A rank's part of a ring, with a halo at each end. Each step has its own copy, so that steps can overlap. */
static long rod[STEPS + 1][1 + LENGTH + 1];

static int fulfil(int error, void *event)
{
    omp_fulfill_event((omp_event_handle_t)event);
    return error;
}

static void swap_ends(long *cells, int step, MPI_Request callbacks, omp_event_handle_t event)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    MPI_Request requests[4];
    MPI_Irecv(&cells[0], 1, MPI_LONG, left, 2 * step, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&cells[LENGTH + 1], 1, MPI_LONG, right, 2 * step + 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&cells[LENGTH], 1, MPI_LONG, right, 2 * step, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&cells[1], 1, MPI_LONG, left, 2 * step + 1, MPI_COMM_WORLD, &requests[3]);
    MPIX_Continueall(4, requests, fulfil, (void *)event, 0, MPI_STATUSES_IGNORE, callbacks);
}

int main(int argc, char **argv)
{
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Request callbacks;
    MPIX_Continue_init(0, 0, MPI_INFO_NULL, &callbacks);
    MPI_Start(&callbacks);
    rod[0][1] = 1;

    /* What the tasks depend on: the blocks of each step, between its two halos. */
    static char ready[STEPS + 1][1 + BLOCKS + 1];
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < STEPS; step++) {
        // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): depend reads them
        char *now = ready[step], *next = ready[step + 1];
        omp_event_handle_t event;
#pragma omp task detach(event) depend(in : now[1], now[BLOCKS]) depend(out : now[0], now[BLOCKS + 1])
        swap_ends(rod[step], step, callbacks, event);

        for (int block = 1; block <= BLOCKS; block++) {
#pragma omp task depend(in : now[block - 1], now[block], now[block + 1]) depend(out : next[block])
            for (int cell = (block - 1) * CELLS + 1; cell <= block * CELLS; cell++)
                rod[step + 1][cell] = rod[step][cell - 1] + rod[step][cell + 1];
        }
        if (step % 4 == 3) { /* past some dozens of pending tasks, libgomp would run new ones on the spot */
#pragma omp taskwait
        }
    }
    MPI_Wait(&callbacks, MPI_STATUS_IGNORE);
    MPI_Request_free(&callbacks);

    /* Each step doubles the total, provided that nothing is lost at the ends. */
    long total = 0;
    for (int cell = 1; cell <= LENGTH; cell++)
        total += rod[STEPS][cell];
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("halo_tasks: the total is %ld, and should be %ld\n", total, (long)ranks << STEPS);
    MPI_Finalize();
    return total == (long)ranks << STEPS ? EXIT_SUCCESS : EXIT_FAILURE;
}
