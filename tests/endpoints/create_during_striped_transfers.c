/* Two processes with one endpoint each stripe 64 MiB both ways over four FIFOs, and Create takes three of those away.
 */
#include "harness.h"

#include <stdlib.h>

enum { BYTES = 64 << 20, FIFOS = 4 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD), other = 1 - rank;
    char *out = test_allocate(BYTES, 1), *in = test_allocate(BYTES, 1);
    for (int head_start = 0; head_start < 3; head_start++) { /* each round, Create finds the transfers further on */
        MPI_Request requests[2];
        MPIX_Endpoint endpoints[FIFOS];
        pattern_fill(out, BYTES, (uint64_t)rank + 2 * (uint64_t)head_start);
        MPI_Irecv(in, BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Isend(out, BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD, &requests[1]);
        for (int barrier = 0; barrier < 2 * head_start; barrier++)
            MPI_Barrier(MPI_COMM_WORLD);

        MPIX_Create_endpoints(FIFOS, MPI_INFO_NULL, endpoints);
        for (int index = 0; index < FIFOS; index++) {
            int got = -1, across = other * FIFOS + index;
            MPIX_Attach_endpoint(endpoints[index]);
            MPI_Sendrecv(&index, 1, MPI_INT, across, 0, &got, 1, MPI_INT, across, 0, MPIX_COMM_ENDPOINTS,
                         MPI_STATUS_IGNORE);
            CHECK_EQUAL(got, index);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(pattern_holds(in, BYTES, (uint64_t)other + 2 * (uint64_t)head_start));
        MPIX_Free_endpoints(FIFOS, endpoints);
    }
    free(out);
    free(in);
    return MPI_Finalize();
}
