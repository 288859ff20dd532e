/* Prints the size of each rank's team, and how many ranks run on the core of its first thread. */
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int team = 0, core = 0, cores[2], provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#pragma omp parallel
#pragma omp master
    {
        team = omp_get_num_threads();
        core = sched_getcpu();
    }
    MPI_Allgather(&core, 1, MPI_INT, cores, 1, MPI_INT, MPI_COMM_WORLD);
    printf("team %d sharers %d\n", team, (cores[0] == core) + (cores[1] == core));
    return MPI_Finalize();
}
