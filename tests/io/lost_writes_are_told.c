/* A program that checks nothing is told of each file whose data went nowhere, and goes on. */
#include <mpi.h>

#include <stdio.h>

static void write_steps(const char *name)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    for (int step = 0; step < 3; step++)
        MPI_File_write(file, &step, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    write_steps("no such folder/first");
    write_steps("no such folder/second");
    write_steps("/dev/full");
    write_steps("/dev/full");
    fputs("still here\n", stderr);
    return MPI_Finalize();
}
