#include "io/background.h"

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

static void *work(void *first)
{
    struct queued_access *queued = first;
    struct file_queue *queue = queued->queue;
    struct file *file = queued->access.passage.file;
    struct endpoint *endpoint = file->core.endpoint;
    struct thread *self = thread_self();
    machine_unpin_thread();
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
    return NULL;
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
    pthread_t thread;
    endpoint_lock(endpoint);
    request_init_counted(&queued->request, endpoint, &file->core, &access_class);
    queued->request.buffer = access->passage.memory;
    datatype_retain(queued->request.buffer.type);
    if (atomic_load(&queue->is_busy))
        list_append(&queue->accesses, &queued->link);
    else if ((code = thread_start("weft-file", work, queued, &thread)) == MPI_SUCCESS)
        pthread_detach(thread);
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
