/* A program that checks nothing is told once that its data went nowhere, and goes on. */
#include <mpi.h>

#include <stdio.h>

int main(void)
{
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_File_open(MPI_COMM_WORLD, "no such folder/results", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    for (int step = 0; step < 3; step++)
        MPI_File_write(file, &step, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    fputs("still here\n", stderr);
    return MPI_Finalize();
}
