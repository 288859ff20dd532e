/* A process maps the segments of those that it talks to, and still can if they have shut it out of /proc since. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { UNWANTED = 40 }; /* enough for a lane */

static int count_segments(void)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "weft-fifos") != NULL;
    fclose(maps);
    return count;
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), has_many = count_segments() > size / 2, with_many;
    MPI_Allreduce(&has_many, &with_many, 1, MPI_INT, MPI_SUM, comm);
    CHECK(with_many <= 2); /* the last to start has rung the others, and the first may lead a collective */

    prctl(PR_SET_DUMPABLE, 0);
    MPI_Barrier(comm);
    int half = (rank + size / 2) % size, got;
    MPI_Sendrecv(&rank, 1, MPI_INT, half, 0, &got, 1, MPI_INT, half, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, half);

    /* Their receiver may come to them only when their sender has ended. */
    for (int message = 0; message < UNWANTED; message++)
        MPI_Send(&rank, 1, MPI_INT, (rank + 5) % size, 1, comm);
}
