#include "io/threads.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "runtime/machine.h"

struct file_thread {
    struct list link; /* while it is idle */
    struct thread *thread;
    const struct endpoint *rank;  /* whose descriptors it shares; only compared */
    void (*work)(void *argument); /* NULL while it is idle */
    void *argument;
};

static const uint64_t idle_time = 100 * MILLISECONDS;
static pthread_mutex_t idle_threads_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list idle_threads = {&idle_threads, &idle_threads};

/* False if none came. */
static bool await_work(struct file_thread *self)
{
    uint32_t alerts = thread_alert_count(self->thread);
    pthread_mutex_lock(&idle_threads_lock);
    self->work = NULL;
    list_append(&idle_threads, &self->link);
    pthread_mutex_unlock(&idle_threads_lock);

    thread_await_alert(self->thread, alerts, idle_time);

    pthread_mutex_lock(&idle_threads_lock);
    bool has_work = self->work != NULL;
    if (!has_work)
        list_remove(&self->link);
    pthread_mutex_unlock(&idle_threads_lock);
    return has_work;
}

static void *run_thread(void *argument)
{
    struct file_thread *self = argument;
    self->thread = thread_self();
    machine_unpin_thread();
    do
        self->work(self->argument);
    while (await_work(self));
    free(self);
    return NULL;
}

static bool give_to_idle_thread(const struct endpoint *rank, void (*work)(void *), void *argument)
{
    bool is_given = false;
    pthread_mutex_lock(&idle_threads_lock);
    LIST_FOR_EACH (link, &idle_threads) {
        struct file_thread *idle = CONTAINER_OF(link, struct file_thread, link);
        if (idle->rank != rank)
            continue;
        list_remove(link);
        idle->work = work;
        idle->argument = argument;
        thread_alert(idle->thread);
        is_given = true;
        break;
    }
    pthread_mutex_unlock(&idle_threads_lock);
    return is_given;
}

int file_thread_run(const struct endpoint *rank, void (*work)(void *), void *argument)
{
    if (give_to_idle_thread(rank, work, argument))
        return MPI_SUCCESS;
    struct file_thread *thread = allocate(sizeof *thread);
    *thread = (struct file_thread){.rank = rank, .work = work, .argument = argument};
    pthread_t started;
    int code = thread_start("weft-file", run_thread, thread, &started);
    if (code == MPI_SUCCESS)
        pthread_detach(started);
    else
        free(thread);
    return code;
}
