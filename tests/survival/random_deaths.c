/* One to three processes are killed at random moments of seeded work. The others must recover, agree on all that has
 * happened, and end in a communicator of exactly the living. Usage: THIS SEED RANKS-PER-PROCESS FILE */
#include "work.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_DEATHS = 3, LATEST_DEATH = 30 * 1000 * 1000, LAST_STEPS = 10 }; /* in nanoseconds */

static void die_after(long nanoseconds)
{
    timer_t timer;
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGKILL}, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds + 1}, NULL), 0);
}

/* Gives a bit for each rank that will live. Deaths often come close together, so that one strikes during a recovery. */
static unsigned doom_processes(uint64_t *seed, int ranks_per_process)
{
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD), processes = size / ranks_per_process;
    unsigned living = (1U << size) - 1;
    long moment = (long)(random_next(seed) % LATEST_DEATH);
    for (int deaths = 1 + (int)(random_next(seed) % MOST_DEATHS); deaths > 0; deaths--) {
        int first = (int)(random_next(seed) % (unsigned)processes) * ranks_per_process;
        living &= ~(((1U << ranks_per_process) - 1) << first);
        if (rank == first)
            die_after(moment);
        moment += (long)(random_next(seed) % (LATEST_DEATH >> random_next(seed) % 10));
    }
    return living;
}

static unsigned members_of(MPI_Comm comm)
{
    MPI_Group group, world;
    MPI_Comm_group(comm, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    unsigned members = 0;
    for (int rank = 0, in_world; rank < size_of(comm); rank++) {
        MPI_Group_translate_ranks(group, 1, &rank, world, &in_world);
        members |= 1U << in_world;
    }
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return members;
}

static bool all_succeeded(MPI_Comm comm, int code, bool blocks)
{
    int flag = code == MPI_SUCCESS;
    if (blocks)
        return MPIX_Comm_agree(comm, &flag) == MPI_SUCCESS && flag;
    MPI_Request request;
    CHECK_EQUAL(MPIX_Comm_iagree(comm, &flag, &request), MPI_SUCCESS);
    return MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && flag;
}

static void shrink(MPI_Comm *comm, bool blocks)
{
    MPI_Comm shrunken;
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_EQUAL(blocks ? MPIX_Comm_shrink(*comm, &shrunken) : MPIX_Comm_ishrink(*comm, &shrunken, &request),
                MPI_SUCCESS);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    if (*comm != MPI_COMM_WORLD)
        CHECK_EQUAL(MPI_Comm_free(comm), MPI_SUCCESS);
    *comm = shrunken;
}

static void check_known_dead(int expected)
{
    MPI_Group dead;
    int count, acknowledged;
    MPIX_Comm_get_failed(MPI_COMM_WORLD, &dead);
    MPI_Group_size(dead, &count);
    MPI_Group_free(&dead);
    CHECK_EQUAL(count, expected);
    MPIX_Comm_ack_failed(MPI_COMM_WORLD, size_of(MPI_COMM_WORLD), &acknowledged);
    CHECK_EQUAL(acknowledged, expected);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 4);
    uint64_t seed = strtoull(argv[1], NULL, 10), history = 0;
    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    unsigned living = doom_processes(&seed, (int)strtol(argv[2], NULL, 10));

    MPI_Comm comm = MPI_COMM_WORLD;
    for (int steps_left = LAST_STEPS; steps_left > 0;) {
        bool deaths_are_over = members_of(comm) == living, blocks = random_next(&seed) % 2;
        bool has_worked = all_succeeded(comm, work_at_random(comm, random_next(&seed), argv[3]), blocks);
        CHECK(has_worked || !deaths_are_over);
        if (!has_worked)
            shrink(&comm, blocks);
        CHECK_EQUAL(members_of(comm) & living, living);
        history = 31 * history + members_of(comm);
        steps_left -= deaths_are_over;
    }

    uint64_t extremes[] = {history, ~history};
    CHECK_EQUAL(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_UINT64_T, MPI_MAX, comm), MPI_SUCCESS);
    CHECK(extremes[0] == history && extremes[1] == ~history);
    check_known_dead(size_of(MPI_COMM_WORLD) - size_of(comm));
    if (rank_in(comm) == 0)
        puts("the living have finished");
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
