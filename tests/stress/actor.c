/* An actor's random choices: numbers, sizes, delays and ways to wait. */
#include "stress.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

struct actor actor_on(MPI_Comm comm, MPIX_Endpoint endpoint, uint64_t script)
{
    struct actor actor = {
        .comm = comm, .endpoint = endpoint, .rank = rank_in(comm), .size = size_of(comm), .script = script};
    actor.whim = random_next(&script) * (uint64_t)(2 * actor.rank + 3);
    return actor;
}

int agreed(struct actor *actor, int limit)
{
    return (int)(random_next(&actor->script) % (uint64_t)limit);
}

int chosen(struct actor *actor, int limit)
{
    return (int)(random_next(&actor->whim) % (uint64_t)limit);
}

static void sleep_microseconds(int microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000L}, NULL);
}

void dawdle(struct actor *actor)
{
    int percent = chosen(actor, 100);
    if (percent < 2)
        sleep_microseconds(chosen(actor, 20000));
    else if (percent < 6) /* about when the helper adopts */
        sleep_microseconds(2000 + chosen(actor, 6000));
    else if (percent < 20) /* about when a waiter goes to sleep */
        sleep_microseconds(800 + chosen(actor, 500));
    else if (percent < 30)
        sleep_microseconds(chosen(actor, 200));
    else if (percent < 40)
        sched_yield();
}

void complete(struct actor *actor, int count, MPI_Request requests[])
{
    int *indices = test_allocate((size_t)count, sizeof *indices), outcome = 0;
    switch (chosen(actor, 5)) {
    case 0:
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        break;
    case 1:
        while (count-- > 0)
            MPI_Wait(&requests[count], MPI_STATUS_IGNORE);
        break;
    case 2:
        while (outcome != MPI_UNDEFINED)
            MPI_Waitany(count, requests, &outcome, MPI_STATUS_IGNORE);
        break;
    case 3:
        while (outcome != MPI_UNDEFINED)
            MPI_Waitsome(count, requests, &outcome, indices, MPI_STATUSES_IGNORE);
        break;
    default:
        for (; !outcome; dawdle(actor))
            MPI_Testall(count, requests, &outcome, MPI_STATUSES_IGNORE);
    }
    free(indices);
}

int agreed_bytes(struct actor *actor)
{
    static const int limits[] = {1, 16, 48, 48, 256, 2 << 10, 9 << 10, 9 << 10, 70 << 10, 70 << 10, 300 << 10, 2 << 20};
    return agreed(actor, limits[agreed(actor, sizeof limits / sizeof *limits)]);
}
