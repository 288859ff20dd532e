/* The time from the death of a process until every other has a shrunken communicator. For one host, whose ranks share
 * a clock. It builds with Open MPI's mpicc too, and both run it as: mpiexec --with-ft ulfm -n RANKS weft-recovery */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

enum { WARM_UP_BARRIERS = 100 };

static const double notice = 0.1; /* seconds, in which the others come to their next barrier */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < WARM_UP_BARRIERS; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    double death = now() + notice;
    MPI_Bcast(&death, 1, MPI_DOUBLE, size / 2, MPI_COMM_WORLD);
    if (rank == size / 2) {
        while (now() < death)
            continue;
        raise(SIGKILL);
    }

    MPI_Comm living;
    while (MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS)
        continue;
    MPIX_Comm_revoke(MPI_COMM_WORLD);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &living);
    double seconds = now() - death;

    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, living);
    MPI_Comm_rank(living, &rank);
    MPI_Comm_size(living, &size);
    if (rank == 0)
        printf("%d ranks have recovered in %.2f ms\n", size, 1e3 * seconds);
    MPI_Comm_free(&living);
    return MPI_Finalize();
}
