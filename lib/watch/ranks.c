#include "watch/ranks.h"

#include "base/hooks.h"
#include "endpoint/roster.h"
#include "runtime/job.h"

#include <pthread.h>

static pthread_mutex_t ranks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct roster *thread_ranks; /* or NULL */

void watch_new_ranks(struct roster *ranks)
{
    pthread_mutex_lock(&ranks_lock);
    if (thread_ranks)
        roster_release(thread_ranks);
    thread_ranks = roster_retain(ranks);
    pthread_mutex_unlock(&ranks_lock);
}

/* An endpoint that is no rank, such as a route, speaks for its process's first. */
static int rank_at(address_t address)
{
    int process = address_process(address);
    if (!job_includes(process))
        return -1;
    if (!thread_ranks)
        return process - job.first;
    int rank = roster_rank_of(thread_ranks, address);
    return rank >= 0 ? rank : roster_rank_of(thread_ranks, address_of(process, 0));
}

int watched_rank_at(address_t address)
{
    pthread_mutex_lock(&ranks_lock);
    int rank = rank_at(address);
    pthread_mutex_unlock(&ranks_lock);
    return rank;
}

int watched_rank_count(void)
{
    pthread_mutex_lock(&ranks_lock);
    int count = thread_ranks ? thread_ranks->size : job.size;
    pthread_mutex_unlock(&ranks_lock);
    return count;
}
