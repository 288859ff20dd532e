#include "loader/deputy.h"

#include "base/error.h"
#include "base/futex.h"

#include <string.h>

static const uint64_t patience = SECONDS; /* between looks at whether the other side is still there */

/* A process ends with its last thread, so the deputy must not be that. */
static bool is_needless(const struct rank *rank)
{
    return rank->main_thread_has_ended && rank_world_state(rank) != WORLD_RUNNING;
}

static void *stand_in(void *state)
{
    struct rank *rank = state;
    struct deputy *deputy = &rank->deputy;
    while (!is_needless(rank)) {
        futex_wait(&deputy->has_work, false, patience);
        if (!deputy->has_work)
            continue;
        deputy->run(deputy->argument);
        deputy->has_work = false;
        futex_wake_all(&deputy->has_work);
    }
    deputy->is_started = false;
    return NULL;
}

void deputy_start(struct rank *rank)
{
    if (rank->deputy.is_started || atomic_exchange(&rank->deputy.is_started, true))
        return;
    int error = rank->link.rank->start_thread(stand_in, rank);
    if (error)
        die("cannot start a thread for this rank's callbacks: %s; raise ulimit -u and -v", strerror(error));
}

void deputy_run(struct rank *rank, void (*run)(void *argument), void *argument)
{
    struct deputy *deputy = &rank->deputy;
    pthread_mutex_lock(&deputy->lock);
    deputy->run = run;
    deputy->argument = argument;
    deputy->has_work = true;
    futex_wake_all(&deputy->has_work);
    while (deputy->has_work && !rank->has_ended)
        futex_wait(&deputy->has_work, true, patience / 10);
    pthread_mutex_unlock(&deputy->lock);
}
