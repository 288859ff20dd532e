/* POSIX threads become MPI ranks, and count themselves with a collective.
 *
 *     mpicc hello_pthreads.c -o hello_pthreads
 *     mpiexec -n 2 ./hello_pthreads [THREADS] */
#include <mpix.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *greet(void *endpoint)
{
    /* From here until it ends, this thread is a rank of MPIX_COMM_ENDPOINTS. MPI_COMM_WORLD still means the processes.
     */
    MPIX_Attach_endpoint(endpoint);
    int process, rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_rank(MPIX_COMM_ENDPOINTS, &rank);
    MPI_Comm_size(MPIX_COMM_ENDPOINTS, &size);

    int one = 1, present;
    MPI_Allreduce(&one, &present, 1, MPI_INT, MPI_SUM, MPIX_COMM_ENDPOINTS);
    printf("A thread of process %d is rank %d of %d, and counts %d ranks\n", process, rank, size, present);
    if (present != size)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return NULL;
}

int main(int argc, char **argv)
{
    /* Phase one: the processes can talk, and each has a pool of FIFOs. */
    MPIX_Init_endpoints(&argc, &argv);
    int most;
    MPIX_Get_max_endpoints(&most);

    char *rest = "";
    long count = argc > 1 ? strtol(argv[1], &rest, 10) : 2;
    if (argc > 2 || *rest || count < 1 || count > most) {
        fprintf(stderr, "usage: %s [THREADS], from 1 to %d; WEFT_FIFOS raises the limit\n", argv[0], most);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        return EXIT_FAILURE;
    }

    /* Phase two: the FIFOs are dealt out to one endpoint for each thread. Processes may ask for different counts. */
    MPIX_Endpoint endpoints[count];
    MPIX_Create_endpoints((int)count, MPI_INFO_NULL, endpoints);

    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, greet, endpoints[i]) != 0)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);

    MPIX_Free_endpoints((int)count, endpoints);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
