/* With no helper, the receiver stays out of MPI until the sender has finished: no acknowledgement may be left behind.
 */
#include "harness.h"

#include <stdlib.h>
#include <unistd.h>

enum { SENDS = 8 };

void run_test(MPI_Comm comm)
{
    int values[SENDS] = {0};
    char flag[] = "/tmp/weft-test-XXXXXX";
    if (rank_in(comm) == 1)
        close(mkstemp(flag));
    MPI_Bcast(flag, sizeof flag, MPI_CHAR, 1, comm);
    if (rank_in(comm) == 0) {
        MPI_Request requests[SENDS];
        for (int i = 0; i < SENDS; i++)
            MPI_Issend(&values[i], 1, MPI_INT, 1, i, comm, &requests[i]);
        MPI_Waitall(SENDS, requests, MPI_STATUSES_IGNORE);
        CHECK_EQUAL(unlink(flag), 0);
        return;
    }
    MPI_Probe(0, SENDS - 1, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < SENDS; i++)
        MPI_Recv(&values[i], 1, MPI_INT, 0, i, comm, MPI_STATUS_IGNORE);
    while (access(flag, F_OK) == 0)
        sleep_milliseconds(1);
}
