#include "io/background.h"

#include "base/clock.h"
#include "base/memory.h"
#include "progress/wait.h"
#include "runtime/machine.h"

#include <stdlib.h>

struct queued_access {
    struct request request;
    struct list link;
    struct access access;
    struct file_queue *queue;
    const char *call;
};

static void destroy(struct request *request)
{
    free(request);
}

static const struct request_class access_class = {.destroy = destroy};

static void work_off(struct queued_access *queued)
{
    struct file_queue *queue = queued->queue;
    struct file *file = queued->access.passage.file;
    struct endpoint *endpoint = file->core.endpoint;
    struct thread *self = thread_self();

    self->stepping = endpoint; /* so that the user's steps never run here */

    while (queued) {
        self->call = queued->call;
        struct outcome outcome = access_perform(&queued->access);
        if (queued->access.passage.direction == WRITING)
            warn_of_loss(&file->core.errhandler, queued->call, outcome.error);

        endpoint_lock(endpoint);
        queued->request.outcome = outcome;
        request_complete(&queued->request);
        struct list *next = list_pop(&queue->accesses);
        queued = next ? CONTAINER_OF(next, struct queued_access, link) : NULL;
        atomic_store(&queue->is_busy, queued != NULL);
        endpoint_wake(endpoint); /* under the lock, for then the file may be closed and the library stopped */
        endpoint_unlock(endpoint);
    }
    self->stepping = NULL;
}

/* A thread whose queue is empty stays a moment for any other, since making one takes longer than a small write. */
struct idler {
    struct list link;
    struct thread *thread;
    struct queued_access *next;
};

static const uint64_t idle_time = 100 * MILLISECONDS;
static pthread_mutex_t idlers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list idlers = {&idlers, &idlers};

static struct queued_access *await_work(void)
{
    struct idler idler = {.thread = thread_self()};
    uint32_t alerts = thread_alert_count(idler.thread);
    pthread_mutex_lock(&idlers_lock);
    list_append(&idlers, &idler.link);
    pthread_mutex_unlock(&idlers_lock);
    thread_await_alert(idler.thread, alerts, idle_time);
    pthread_mutex_lock(&idlers_lock);
    if (!idler.next)
        list_remove(&idler.link);
    pthread_mutex_unlock(&idlers_lock);
    return idler.next;
}

static void *work(void *first)
{
    machine_unpin_thread();
    for (struct queued_access *queued = first; queued; queued = await_work())
        work_off(queued);
    return NULL;
}

static int find_worker(struct queued_access *queued)
{
    pthread_t thread;
    pthread_mutex_lock(&idlers_lock);
    struct idler *idler = (struct idler *)list_pop(&idlers);
    if (idler) {
        idler->next = queued;
        thread_alert(idler->thread);
    }
    pthread_mutex_unlock(&idlers_lock);
    if (!idler) {
        TRY(thread_start("weft-file", work, queued, &thread));
        pthread_detach(thread);
    }
    return MPI_SUCCESS;
}

int access_start(const struct access *access, const char *call, MPI_Request *request)
{
    struct file *file = access->passage.file;
    struct endpoint *endpoint = file->core.endpoint;
    struct file_queue *queue = access->is_collective ? &file->collective : &file->independent;
    struct queued_access *queued = allocate(sizeof *queued);
    queued->access = *access;
    queued->queue = queue;
    queued->call = call;

    int code = MPI_SUCCESS;
    endpoint_lock(endpoint);
    request_init_counted(&queued->request, endpoint, &file->core, &access_class);
    queued->request.buffer = access->passage.memory;
    datatype_retain(queued->request.buffer.type);
    if (atomic_load(&queue->is_busy))
        list_append(&queue->accesses, &queued->link);
    else
        code = find_worker(queued);
    if (code == MPI_SUCCESS) {
        atomic_store(&queue->is_busy, true);
        request_set_state(&queued->request, REQUEST_ACTIVE);
    }
    if (code == MPI_SUCCESS && request)
        *request = request_handle(&queued->request);
    else
        request_release(&queued->request);
    endpoint_unlock(endpoint);
    return code;
}

void file_queue_drain(struct file *file, struct file_queue *queue)
{
    struct awaited awaited = {.comm = &file->core, .peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(file->core.endpoint, &awaited);
    while (atomic_load(&queue->is_busy))
        wait_turn(&wait);
    wait_end(&wait);
}
