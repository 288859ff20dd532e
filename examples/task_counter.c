/* Load balancing with a shared counter: every thread is a rank, and takes its next task with one fetch-and-add.
 * The tasks count the primes in blocks of numbers, and later blocks take longer. Rank 0 owns the counter and computes
 * like the others; nobody waits for it.
 *
 *     OMP_NUM_THREADS=4 mpiexec -n 2 task_counter */
#include <mpix.h>
#include <omp.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { TASKS = 200, BLOCK = 5000, PRIMES_BELOW_A_MILLION = 78498 };

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

static int next_task(MPI_Win counter)
{
    int one = 1, task;
    MPI_Fetch_and_op(&one, &task, MPI_INT, 0, 0, MPI_SUM, counter);
    MPI_Win_flush(0, counter);
    return task;
}

static bool count_primes(MPI_Comm comm)
{
    int rank, size, *counter;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Win win;
    MPI_Win_allocate(rank == 0 ? sizeof(int) : 0, sizeof(int), MPI_INFO_NULL, comm, &counter, &win);
    if (rank == 0)
        *counter = 0;
    MPI_Barrier(comm); /* nobody may count before the counter is set */

    int tasks = 0, primes = 0;
    MPI_Win_lock_all(0, win);
    for (int task; (task = next_task(win)) < TASKS; tasks++)
        for (int number = task * BLOCK; number < (task + 1) * BLOCK; number++)
            primes += is_prime(number);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);

    MPI_Allreduce(MPI_IN_PLACE, &tasks, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allreduce(MPI_IN_PLACE, &primes, 1, MPI_INT, MPI_SUM, comm);
    if (rank == 0)
        printf("%d ranks did %d tasks and found %d primes below %d\n", size, tasks, primes, TASKS * BLOCK);
    return tasks == TASKS && primes == PRIMES_BELOW_A_MILLION;
}

int main(int argc, char **argv)
{
    MPIX_Init_endpoints(&argc, &argv);
    omp_set_dynamic(0);
    int threads = omp_get_max_threads(), failures = 0;
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);
#pragma omp parallel num_threads(threads) reduction(+ : failures)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        failures += !count_primes(MPIX_COMM_ENDPOINTS);
    }
    MPI_Finalize();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
