/* Rank 0 blocks while rank 1 sleeps. What does the wait cost, and how soon after rank 1 acts does it end? */
#include "load.h"

#include <stdlib.h>
#include <time.h>

static const double short_pause = 20e6; /* long enough for a waiter to fall asleep */

struct scene {
    MPI_Comm comm;
    MPI_Win window;
    bool blocks;
    uint64_t round;
};

static void receive_one(const struct scene *scene, int from)
{
    uint64_t value;
    MPI_Recv(&value, 1, MPI_UINT64_T, from, 0, scene->comm, MPI_STATUS_IGNORE);
    expect("a message", value, scene->round);
}

static void in_receive(const struct scene *scene)
{
    if (scene->blocks)
        receive_one(scene, 1);
    else
        MPI_Send(&scene->round, 1, MPI_UINT64_T, 0, 0, scene->comm);
}

static void in_synchronous_send(const struct scene *scene)
{
    if (scene->blocks)
        MPI_Ssend(&scene->round, 1, MPI_UINT64_T, 1, 0, scene->comm);
    else
        receive_one(scene, 0);
}

static void in_allreduce(const struct scene *scene)
{
    uint64_t sum;
    MPI_Allreduce(&scene->round, &sum, 1, MPI_UINT64_T, MPI_SUM, scene->comm);
    expect("a sum", sum, 2 * scene->round);
}

static void in_lock(const struct scene *scene)
{
    if (scene->blocks)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, scene->window);
    else
        MPI_Win_unlock(1, scene->window);
}

static void (*const calls[])(const struct scene *scene) = {in_receive, in_synchronous_send, in_allreduce, in_lock};

enum { CALLS = sizeof calls / sizeof *calls };

struct outcome {
    double core_share; /* of rank 0's whole process, with its helper */
    double wake;       /* in seconds */
};

static double process_nanoseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

static struct outcome block_once(struct scene *scene, int call, double pause)
{
    scene->round++;
    if (calls[call] == in_lock && !scene->blocks)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, scene->window);
    MPI_Barrier(scene->comm);
    if (!scene->blocks)
        sleep_nanoseconds(pause);
    double used = process_nanoseconds(), start = nanoseconds_now();
    calls[call](scene);
    double end = nanoseconds_now();
    used = process_nanoseconds() - used;
    if (calls[call] == in_lock && scene->blocks)
        MPI_Win_unlock(1, scene->window);
    double released = start;
    MPI_Bcast(&released, 1, MPI_DOUBLE, 1, scene->comm);
    return (struct outcome){used / (end - start), (end - released) / 1e9};
}

static void blocked(const struct rank *rank)
{
    require_one_host(rank);
    struct scene scene = {.comm = rank->comm, .blocks = rank->number == 0};
    void *memory;
    MPI_Win_allocate(sizeof(uint64_t), 1, MPI_INFO_NULL, rank->comm, &memory, &scene.window);
    int count = (int)rank->count;
    double *wakes = new_buffer((size_t)count * sizeof *wakes), shares[CALLS], late_wakes[CALLS];
    for (int i = 0; i < count; i++)
        wakes[i] = block_once(&scene, i % CALLS, short_pause).wake;
    for (int call = 0; call < CALLS; call++) {
        struct outcome outcome = block_once(&scene, call, rank->pause);
        shares[call] = outcome.core_share;
        late_wakes[call] = outcome.wake;
    }
    report(rank, "core_share", quantile(shares, CALLS, 1));
    report(rank, "wake_after_pause", quantile(late_wakes, CALLS, 1));
    report(rank, "wake_median", quantile(wakes, count, 0.5));
    report(rank, "wake_worst", quantile(wakes, count, 1));
    MPI_Win_free(&scene.window);
    free(wakes);
}

const struct load blocked_loads[] = {
    {"blocked", "rank 0 blocks in four calls for the pause, and COUNT times for 20 ms", 40, 2, 2, blocked},
    {0},
};
