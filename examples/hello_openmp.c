/* Every OpenMP thread becomes an MPI rank, and passes a greeting to the next.
 *
 *     mpicc -fopenmp hello_openmp.c -o hello_openmp
 *     OMP_NUM_THREADS=2 mpiexec -n 2 ./hello_openmp
 *
 * MPI ends the job on an error unless asked to return it, so these examples check no return values. */
#include <mpix.h>

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    /* Phase one: the processes can talk, and each has a pool of FIFOs. */
    MPIX_Init_endpoints(&argc, &argv);
    int process;
    MPI_Comm_rank(MPI_COMM_WORLD, &process);

    /* Phase two: the FIFOs are dealt out to one endpoint for each thread. */
    omp_set_dynamic(0);
    int threads = omp_get_max_threads();
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);

    int mistakes = 0;
#pragma omp parallel num_threads(threads) reduction(+ : mistakes)
    {
        /* From here on, this thread is a rank of MPIX_COMM_ENDPOINTS. */
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        int rank, size;
        MPI_Comm_rank(MPIX_COMM_ENDPOINTS, &rank);
        MPI_Comm_size(MPIX_COMM_ENDPOINTS, &size);

        int next = (rank + 1) % size, previous = (rank + size - 1) % size, greeter;
        MPI_Sendrecv(&rank, 1, MPI_INT, next, 0, &greeter, 1, MPI_INT, previous, 0, MPIX_COMM_ENDPOINTS,
                     MPI_STATUS_IGNORE);
        printf("Thread %d of process %d is rank %d of %d, and was greeted by rank %d\n", omp_get_thread_num(), process,
               rank, size, greeter);
        mistakes += greeter != previous;
    }

    MPI_Finalize();
    return mistakes == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
