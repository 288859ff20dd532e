/* A poller yields seldom on a core of its own and at once on a shared one, however long the kernel's yield takes. */
#include "harness.h"

#include <sched.h>
#include <time.h>

enum { SLOW_YIELD_NANOSECONDS = 20000 };

static bool has_company;
static _Thread_local long yields;

/* Replaces the C library's. With company the thread leaves its core; without, it only takes its time. */
int sched_yield(void)
{
    yields++;
    if (has_company)
        return nanosleep(&(struct timespec){.tv_nsec = SLOW_YIELD_NANOSECONDS}, NULL);
    for (double end = MPI_Wtime() + SLOW_YIELD_NANOSECONDS * 1e-9; MPI_Wtime() < end;)
        continue;
    return 0;
}

static long yields_in_polls(long polls)
{
    yields = 0;
    for (int found = 0; polls > 0; polls--)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return yields;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 2; round++) {
        has_company = false;
        long alone = yields_in_polls(200000);
        CHECK(alone > 0 && alone < 200000 / 50);
        has_company = true;
        yields_in_polls(200000 / 100);
        CHECK(yields_in_polls(500) > 500 / 2);
    }
    return MPI_Finalize();
}
