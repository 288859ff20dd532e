/* A poller yields seldom on a core of its own and at once on a shared one, however long the kernel's yield takes.
 * The poller's kernel and clock are simulated, so that the machine's own load cannot change the result. */
#include "harness.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    POLLS_TO_ADAPT = 300000, /* more than lie between two of the library's questions to the kernel */
    POLLS = 100000,
    NANOSECONDS_PER_SECOND = 1000000000,
};

struct simulation {
    long bare_yield; /* nanoseconds */
    bool has_company;
    long now, yields, switches;
};

static _Thread_local struct simulation *simulation;

/* These three replace the C library's. */
int sched_yield(void)
{
    if (!simulation)
        return (int)syscall(SYS_sched_yield);
    simulation->yields++;
    simulation->switches += simulation->has_company;
    simulation->now += simulation->bare_yield * (simulation->has_company ? 3 : 1);
    return 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (!simulation)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    *tp = (struct timespec){simulation->now / NANOSECONDS_PER_SECOND, simulation->now % NANOSECONDS_PER_SECOND};
    return 0;
}

int getrusage(__rusage_who_t who, struct rusage *usage)
{
    if (!simulation)
        return (int)syscall(SYS_getrusage, who, usage);
    *usage = (struct rusage){.ru_nivcsw = simulation->switches};
    return 0;
}

static long yields_in_polls(long polls)
{
    simulation->yields = 0;
    for (int found = 0; polls > 0; polls--)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return simulation->yields;
}

static void check_poller(long bare_yield)
{
    struct simulation machine = {.bare_yield = bare_yield, .now = (long)(MPI_Wtime() * NANOSECONDS_PER_SECOND)};
    simulation = &machine;
    for (int round = 0; round < 2; round++) {
        machine.has_company = false;
        yields_in_polls(POLLS_TO_ADAPT);
        long alone = yields_in_polls(POLLS);
        CHECK(alone > 0 && alone < POLLS / 1000);
        machine.has_company = true;
        yields_in_polls(POLLS_TO_ADAPT);
        CHECK(yields_in_polls(POLLS) == POLLS);
    }
    simulation = NULL;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    check_poller(200);
    check_poller(20000);
    return MPI_Finalize();
}
