/* A collective of your own, as a schedule: an allreduce by recursive doubling.
 *
 *     mpicc -fopenmp schedule_allreduce.c -o schedule_allreduce
 *     OMP_NUM_THREADS=2 mpiexec -n 2 ./schedule_allreduce
 *
 * A schedule is a list of rounds. It is written down once, and becomes a persistent request that the engine of the
 * built-in collectives runs. In each round a rank swaps its partial result with a partner twice as far away:
 *
 *     first round    0 <-> 1    2 <-> 3
 *     second round   0 <-> 2    1 <-> 3
 *
 * That pairs up a power of two of ranks. Each rank beyond those hands its share to one of them, and is told the result.
 */
#include <mpix.h>

#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, REPEATS = 10 };

/* Like MPI_Allreduce_init, for an `op` that commutes. `incoming` is scratch space of the size of `total`. */
static MPI_Request allreduce_init(const void *mine, void *total, void *incoming, MPI_Count count, MPI_Datatype type,
                                  MPI_Op op, MPI_Comm comm)
{
    int rank, size, paired = 1;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    while (2 * paired <= size)
        paired *= 2;

    MPIX_Schedule schedule;
    MPIX_Schedule_create(comm, &schedule);
    if (rank >= paired) {
        MPIX_Schedule_send(schedule, mine, count, type, rank - paired);
        MPIX_Schedule_recv(schedule, total, count, type, rank - paired);
    } else {
        int extra = rank + paired;
        MPIX_Schedule_copy(schedule, mine, total, count, type);
        if (extra < size) {
            MPIX_Schedule_recv(schedule, incoming, count, type, extra);
            MPIX_Schedule_next_round(schedule);
            MPIX_Schedule_reduce(schedule, incoming, total, count, type, op);
        }
        /* A copy or a reduction ends before the next entry starts; transfers end with their round. */
        for (int distance = 1; distance < paired; distance *= 2) {
            MPIX_Schedule_send(schedule, total, count, type, rank ^ distance);
            MPIX_Schedule_recv(schedule, incoming, count, type, rank ^ distance);
            MPIX_Schedule_next_round(schedule);
            MPIX_Schedule_reduce(schedule, incoming, total, count, type, op);
        }
        if (extra < size)
            MPIX_Schedule_send(schedule, total, count, type, extra);
    }

    MPI_Request request;
    MPIX_Schedule_commit(&schedule, &request);
    return request;
}

static bool compare_with_built_in(MPI_Comm comm)
{
    int rank, mine[COUNT] = {0}, total[COUNT], incoming[COUNT], expected[COUNT], wrong = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Request request = allreduce_init(mine, total, incoming, COUNT, MPI_INT, MPI_SUM, comm);

    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (int i = 0; i < COUNT; i++)
            mine[i] = (rank + 1) * (i + repeat);
        MPI_Start(&request);
        MPI_Allreduce(mine, expected, COUNT, MPI_INT, MPI_SUM, comm); /* the schedule advances in here too */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++)
            wrong += total[i] != expected[i];
    }
    MPI_Request_free(&request);

    printf("Rank %d: %d of %d sums differ from MPI_Allreduce's\n", rank, wrong, REPEATS * COUNT);
    return wrong == 0;
}

int main(int argc, char **argv)
{
    MPIX_Init_endpoints(&argc, &argv);
    omp_set_dynamic(0);
    int threads = omp_get_max_threads();
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);

    bool correct = true;
#pragma omp parallel num_threads(threads) reduction(&& : correct)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        correct = compare_with_built_in(MPIX_COMM_ENDPOINTS);
    }

    MPI_Finalize();
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
