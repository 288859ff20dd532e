/* A copy goes in slices if its target lies just past its source within a page. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, LONGEST = (1 << 20) + 1, HALF = LONGEST / PAGE * PAGE + 2 * PAGE, GUARD = 0x5a };

void run_test(MPI_Comm comm)
{
    static const int sizes[] = {2048, 2049, 4096, 5001, LONGEST - 1, LONGEST};
    char *from = test_allocate(2, HALF);
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        for (int distance = -1; distance <= 32; distance++) {
            int bytes = sizes[size], position = 0;
            char *to = from + HALF + distance;
            pattern_fill(from, (size_t)bytes, (uint64_t)distance);
            memset(to - 1, GUARD, (size_t)bytes + 2);
            MPI_Pack(from, bytes, MPI_BYTE, to, bytes, &position, comm);
            CHECK(pattern_holds(to, (size_t)bytes, (uint64_t)distance));
            CHECK_EQUAL(to[-1], GUARD);
            CHECK_EQUAL(to[bytes], GUARD);
        }
    }
    free(from);
}
