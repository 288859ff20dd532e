/* The usual shape of a PMPI tool. */
#include <mpi.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv)
{
    puts("the tool has started");
    return PMPI_Init(argc, argv);
}
