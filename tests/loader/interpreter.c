/* Loads MPI only while it runs, by the name or the path that it is given. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW);
    int size;
    if (!library)
        return 2;
    ((__typeof__(MPI_Init) *)dlsym(library, "MPI_Init"))(&argc, &argv);
    ((__typeof__(MPI_Comm_size) *)dlsym(library, "MPI_Comm_size"))(MPI_COMM_WORLD, &size);
    printf("of %d\n", size);
    return ((__typeof__(MPI_Finalize) *)dlsym(library, "MPI_Finalize"))();
}
