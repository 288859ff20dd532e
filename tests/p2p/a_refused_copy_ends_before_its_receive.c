/* A process may shut others out of its memory at any time, and can still write to theirs. Its share of a direct copy
 * must not land after the receive has returned. */
#include "harness.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES = 100000, ROUNDS = 40, ROUNDS_TO_EARN_A_LANE = 10, REUSED = 1000 };

/* Root may reach any process, unless it lays down its capabilities. */
static void give_up_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    CHECK_EQUAL(syscall(SYS_capget, &header, sets), 0);
    sets[0].effective = 0;
    CHECK_EQUAL(syscall(SYS_capset, &header, sets), 0);
}

void run_test(MPI_Comm comm)
{
    char *data = test_allocate(BYTES, 1);
    bool sends = rank_in(comm) == 0;
    give_up_privileges();
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        if (sends && round == ROUNDS_TO_EARN_A_LANE)
            prctl(PR_SET_DUMPABLE, 0);
        if (sends)
            pattern_fill(data, BYTES, round);
        else
            MPI_Irecv(data, BYTES, MPI_BYTE, 0, 0, comm, &request);
        MPI_Barrier(comm);
        if (sends) {
            MPI_Isend(data, BYTES, MPI_BYTE, 1, 0, comm, &request);
            for (double start = MPI_Wtime(); MPI_Wtime() < start + 0.002;) {
            }
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data, BYTES, round));
        pattern_fill(data, BYTES, REUSED);
        MPI_Barrier(comm);
        CHECK(pattern_holds(data, BYTES, REUSED));
    }
    prctl(PR_SET_DUMPABLE, 1); /* LeakSanitizer traces the process as it ends */
    free(data);
}
