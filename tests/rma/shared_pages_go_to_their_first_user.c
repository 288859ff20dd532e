/* On a machine with several memory nodes, nobody has touched a shared window's pages when it is handed over. */
#include "harness.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 64 };

static int count_resident(void *base, size_t bytes)
{
    unsigned char resident[PAGES];
    int count = 0;
    CHECK_EQUAL(mincore(base, bytes, resident), 0);
    for (int page = 0; page < PAGES; page++)
        count += resident[page] & 1;
    return count;
}

void run_test(MPI_Comm comm)
{
    size_t bytes = PAGES * (size_t)sysconf(_SC_PAGESIZE);
    char *base;
    MPI_Win window;
    MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, comm, &base, &window);
    CHECK_EQUAL(count_resident(base, bytes), 0);
    pattern_fill(base, bytes, 1);
    CHECK_EQUAL(count_resident(base, bytes), PAGES);
    MPI_Win_free(&window);
}
