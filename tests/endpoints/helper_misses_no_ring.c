/* Synchronous sends to an unattended sibling, while the helper is held up in the middle of each of its turns. */
#include "harness.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { MESSAGES = 300 };

static unsigned (*real_progress)(void *worker);

/* Stands in front of UCX's own, which a turn calls after it has looked at the rings. */
unsigned ucp_worker_progress(void *worker)
{
    if (gettid() != getpid())
        usleep(200);
    return real_progress(worker);
}

int main(int argc, char **argv)
{
    real_progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    CHECK(real_progress);
    MPI_Init(&argc, &argv);
    MPI_Comm comms[2];
    MPI_Request receives[MESSAGES];
    int values[MESSAGES];
    uint64_t seed = 1;
    MPIX_Comm_create_endpoints(MPI_COMM_SELF, 2, MPI_INFO_NULL, comms);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, comms[1], &receives[i]);
    for (int i = 0; i < MESSAGES; i++) {
        usleep((useconds_t)(random_next(&seed) % 800));
        MPI_Ssend(&i, 1, MPI_INT, 1, 0, comms[0]);
    }
    MPI_Waitall(MESSAGES, receives, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        CHECK_EQUAL(values[i], i);
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
    return MPI_Finalize();
}
