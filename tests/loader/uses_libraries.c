/* The ranks call a library with state in turn, and print what it gives. */
#include <mpi.h>
#include <stdio.h>

int count_linked(void);

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank)
            printf("counted %d\n", count_linked());
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
