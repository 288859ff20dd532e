#include "base/thread.h"

#include "base/error.h"
#include "base/futex.h"
#include "base/memory.h"
#include "base/rank_host.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { FIRST_SPIN_TURNS = 256 };

THREAD_LOCAL struct thread *current_thread;
bool world_is_endpoints;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct thread *) records; /* only ever grows, at its head */
static int retired_count;
static pthread_key_t exit_key;
static void (*attach_to_rank)(struct endpoint *endpoint);
static void (*detach_on_exit)(void);

static void retire(void *record)
{
    struct thread *self = record;
    pthread_mutex_lock(&registry_lock); /* so that thread_detach_all() cannot return while we use the endpoint */
    if (atomic_load(&self->attached))
        detach_on_exit();
    current_thread = NULL;
    self->alive = false;
    retired_count++;
    pthread_mutex_unlock(&registry_lock);
}

struct thread *thread_enrol(void)
{
    pthread_mutex_lock(&registry_lock);
    if (!records)
        pthread_key_create(&exit_key, retire);
    struct thread *self = records;
    if (retired_count > 0) {
        retired_count--;
        while (self->alive)
            self = self->next;
    } else {
        self = allocate_lines(sizeof *self);
        self->next = records;
        records = self;
    }
    self->alive = true;
    pthread_mutex_unlock(&registry_lock);

    self->spin_turns = FIRST_SPIN_TURNS;
    self->sleeps_owed = self->sleep_penalty = 0;
    self->yields = (struct yield_gauge){0};
    self->started_user_code = false;
    self->routes_used = 0;
    self->polling_on = 0;
    memset(self->started_on, 0, sizeof self->started_on);
    pthread_setspecific(exit_key, self);
    current_thread = self;
    if (hosted_rank())
        attach_to_rank(hosted_rank());
    return self;
}

void thread_set_attachment_calls(void (*attach)(struct endpoint *endpoint), void (*detach)(void))
{
    attach_to_rank = attach;
    detach_on_exit = detach;
}

void thread_detach_all(void)
{
    pthread_mutex_lock(&registry_lock);
    for (struct thread *thread = records; thread; thread = thread->next)
        atomic_store(&thread->attached, NULL);
    pthread_mutex_unlock(&registry_lock);
}

void thread_alert(struct thread *thread)
{
    if (atomic_fetch_add(&thread->alerts, 2) & 1)
        futex_wake_all(&thread->alerts);
}

void thread_alert_all(void)
{
    /* Without the registry's lock, which a thread that exits holds while it takes an endpoint's. */
    for (struct thread *thread = records; thread; thread = thread->next)
        thread_alert(thread);
}

void thread_await_alert(struct thread *self, uint32_t seen, uint64_t nanoseconds)
{
    atomic_fetch_or(&self->alerts, 1);
    futex_wait(&self->alerts, 2 * seen + 1, nanoseconds);
    atomic_fetch_and(&self->alerts, ~1U);
}

int thread_start(const char *name, void *(*run)(void *), void *argument, pthread_t *started)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(started, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return fail(MPI_ERR_OTHER,
                    "cannot start the thread %s: %s; raise the limits on threads and memory (ulimit -u, -v)", name,
                    strerror(error));
    pthread_setname_np(*started, name);
    return MPI_SUCCESS;
}
