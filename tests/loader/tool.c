/* A library that stands in for malloc() and for an MPI call, and whose constructor opens another and says that it ran.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

void *__libc_malloc(size_t bytes); // NOLINT(bugprone-reserved-identifier)

static int allocations, barriers;

void *malloc(size_t bytes);
void *malloc(size_t bytes)
{
    allocations++;
    return __libc_malloc(bytes);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

__attribute__((constructor)) static void start(void)
{
    fprintf(stderr, "tool started %d\n", dlopen("libm.so.6", RTLD_NOW) != NULL);
}

__attribute__((destructor)) static void finish(void)
{
    fprintf(stderr, "tool saw %d %d\n", barriers, allocations > 0);
}
