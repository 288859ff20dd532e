#include "io/background.h"

#include "base/memory.h"
#include "coll/forms.h"
#include "io/threads.h"
#include "progress/user_code.h"
#include "progress/wait.h"

#include <stdlib.h>

struct queued_access {
    struct request request;
    struct list link;
    struct access access;
    struct file_queue *queue;
    const char *call;
    bool caller_gets_error;      /* from the very call that started it */
    struct user_task conclusion; /* if that runs the user's code, which a file's thread never does */
};

/* Failed writes, from their failure until some call has returned it. */

struct unreported_write {
    struct list link;
    int error;
};

/* With the lock. */
static void remember_failed_write(struct file *file, int error)
{
    struct unreported_write *write = allocate(sizeof *write);
    write->error = error;
    list_append(&file->unreported_writes, &write->link);
}

/* For a request whose outcome the program is being given. */
static int forget_failed_write(struct request *request)
{
    if (request->outcome.error == MPI_SUCCESS)
        return MPI_SUCCESS;
    struct file *file = CONTAINER_OF(request->comm, struct file, core);
    endpoint_lock(request->endpoint);
    LIST_FOR_EACH (link, &file->unreported_writes) {
        struct unreported_write *write = CONTAINER_OF(link, struct unreported_write, link);
        if (write->error == request->outcome.error) {
            list_remove(link);
            free(write);
            break;
        }
    }
    endpoint_unlock(request->endpoint);
    return MPI_SUCCESS;
}

int file_take_unreported_error(struct file *file)
{
    int first = MPI_SUCCESS;
    long count = 0;
    endpoint_lock(file->core.endpoint);
    LIST_FOR_EACH (link, &file->unreported_writes) {
        struct unreported_write *write = CONTAINER_OF(link, struct unreported_write, link);
        first = first_error(first, write->error);
        count++;
        free(write);
    }
    list_init(&file->unreported_writes);
    endpoint_unlock(file->core.endpoint);
    if (count == 0)
        return MPI_SUCCESS;
    char cause[MPI_MAX_ERROR_STRING];
    error_describe(first, cause);
    if (count == 1)
        return fail(error_class_of(first), "a nonblocking write that nobody waited for has failed: %s", cause);
    return fail(error_class_of(first), "%ld nonblocking writes that nobody waited for have failed; the first: %s",
                count, cause);
}

/* A collective access begins with a vote on whether every rank has a thread for it. The vote is a nonblocking
 * collective, so a rank that has none can take part without waiting. */

enum { ALL_HAVE_THREADS = -1 };

struct thread_vote {
    struct list link;
    int rank_without_thread;
    MPI_Request request;
};

static int start_vote(struct file *file, struct thread_vote *vote)
{
    return call_start(&file->core,
                      CALL(COLL_ALLREDUCE, .send = UNIFORM(MPI_IN_PLACE, 1, MPI_INT),
                           .receive = UNIFORM(&vote->rank_without_thread, 1, MPI_INT), .op = MPI_MAX),
                      NULL, &vote->request);
}

static struct outcome wait_and_release(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    request_wait(request);
    struct outcome outcome = request->outcome;
    endpoint_lock(endpoint);
    request_release(request);
    endpoint_unlock(endpoint);
    return outcome;
}

static int vote_with_thread(struct file *file)
{
    struct thread_vote vote = {.rank_without_thread = ALL_HAVE_THREADS};
    TRY(start_vote(file, &vote));
    TRY(wait_and_release((struct request *)vote.request).error);
    if (vote.rank_without_thread != ALL_HAVE_THREADS)
        return fail(
            MPI_ERR_OTHER,
            "on rank %d: cannot start the thread weft-file; raise the limits on threads and memory (ulimit -u, -v)",
            vote.rank_without_thread);
    return MPI_SUCCESS;
}

/* The next drain waits for it. */
static void vote_without_thread(struct file *file)
{
    struct thread_vote *vote = allocate(sizeof *vote);
    vote->rank_without_thread = file->core.rank;
    if (start_vote(file, vote) == MPI_SUCCESS)
        list_append(&file->thread_votes, &vote->link);
    else
        free(vote);
}

static void finish_votes(struct file *file)
{
    LIST_FOR_EACH (link, &file->thread_votes) {
        struct thread_vote *vote = CONTAINER_OF(link, struct thread_vote, link);
        wait_and_release((struct request *)vote->request);
        free(vote);
    }
    list_init(&file->thread_votes);
}

/* Working off a queue. */

static void perform(struct queued_access *queued)
{
    struct access *access = &queued->access;
    int vote = access->is_collective ? vote_with_thread(access->transfer.file) : MPI_SUCCESS;
    if (vote == MPI_SUCCESS)
        access_perform(access);
    else
        access->error = first_error(access->error, vote);
}

static bool conclude_in_user_code(struct user_task *task)
{
    struct queued_access *queued = CONTAINER_OF(task, struct queued_access, conclusion);
    struct endpoint *endpoint = queued->request.endpoint;
    queued->request.outcome = access_conclude(&queued->access);
    endpoint_lock(endpoint);
    user_operation_end(endpoint);
    atomic_fetch_sub(&queued->access.transfer.file->unconcluded_reads, 1);
    request_complete(&queued->request);
    endpoint_wake(endpoint);
    endpoint_unlock(endpoint);
    return true;
}

/* Returns the next in the queue, or NULL. */
static struct queued_access *complete(struct queued_access *queued)
{
    struct file_queue *queue = queued->queue;
    struct file *file = queued->access.transfer.file;
    struct endpoint *endpoint = file->core.endpoint;
    bool needs_user_code = access_concludes_in_user_code(&queued->access);
    if (!needs_user_code)
        queued->request.outcome = access_conclude(&queued->access);
    int error = queued->access.error;
    bool is_lost = error != MPI_SUCCESS && queued->access.transfer.direction == WRITING && !queued->caller_gets_error;
    if (is_lost)
        file_warn_of_loss(file, queued->call, error);

    endpoint_lock(endpoint);
    if (is_lost)
        remember_failed_write(file, error);
    if (needs_user_code)
        user_task_submit(endpoint, &queued->conclusion);
    else
        request_complete(&queued->request);
    struct list *next = list_pop(&queue->accesses);
    atomic_store(&queue->is_busy, next != NULL);
    endpoint_wake(endpoint); /* under the lock, for then the file may be closed and the library stopped */
    endpoint_unlock(endpoint);
    return next ? CONTAINER_OF(next, struct queued_access, link) : NULL;
}

static void work_off(void *first)
{
    struct queued_access *queued = first;
    struct thread *self = thread_self();
    struct endpoint *stepping_before = self->stepping;
    self->stepping = queued->request.endpoint; /* so that the user's steps never run here */
    while (queued) {
        self->call = queued->call;
        perform(queued);
        queued = complete(queued);
    }
    self->stepping = stepping_before;
}

/* Starting and waiting. */

static void destroy(struct request *request)
{
    free(request);
}

static const struct request_class access_class = {.destroy = destroy, .retire = forget_failed_write};

/* With the lock. */
static struct queued_access *new_queued_access(const struct access *access, const char *call, bool caller_gets_error)
{
    struct file *file = access->transfer.file;
    struct queued_access *queued = allocate_zeroed(1, sizeof *queued);
    queued->access = *access;
    queued->queue = access->is_collective ? &file->collective : &file->independent;
    queued->call = call;
    queued->caller_gets_error = caller_gets_error;
    request_init_counted(&queued->request, file->core.endpoint, &file->core, &access_class);
    queued->request.buffer = access->user_memory;
    datatype_retain(queued->request.buffer.type);
    request_set_state(&queued->request, REQUEST_ACTIVE);
    if (access_concludes_in_user_code(access)) {
        atomic_fetch_add(&file->unconcluded_reads, 1);
        queued->conclusion.run = conclude_in_user_code;
        user_operation_begin(&file->core, &queued->conclusion);
    }
    return queued;
}

static void release(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    endpoint_lock(endpoint);
    request_release(request);
    endpoint_unlock(endpoint);
}

static int enqueue(const struct access *access, const char *call, bool caller_gets_error, MPI_Request *request)
{
    struct file *file = access->transfer.file;
    struct endpoint *endpoint = file->core.endpoint;
    endpoint_lock(endpoint);
    struct queued_access *queued = new_queued_access(access, call, caller_gets_error);
    bool has_thread = atomic_exchange(&queued->queue->is_busy, true);
    if (has_thread)
        list_append(&queued->queue->accesses, &queued->link);
    endpoint_unlock(endpoint);
    *request = request_handle(&queued->request);

    int code = has_thread ? MPI_SUCCESS : file_thread_run(endpoint, work_off, queued);
    if (code == MPI_SUCCESS)
        return MPI_SUCCESS;
    if (!access->is_collective) { /* it waits for no other rank's call, so the caller can do the work */
        work_off(queued);
        return MPI_SUCCESS;
    }
    vote_without_thread(file);
    queued->access.error = code;
    queued->caller_gets_error = true;
    complete(queued); /* there is no next, since a rank makes a file's collective calls one at a time */
    release(&queued->request);
    *request = MPI_REQUEST_NULL;
    return code;
}

int access_start(struct access *access, const char *call, MPI_Request *request)
{
    if (access->error == MPI_SUCCESS)
        return enqueue(access, call, false, request);
    if (!access->is_collective)
        return access_conclude(access).error;
    MPI_Request unwanted;
    if (enqueue(access, call, true, &unwanted) == MPI_SUCCESS)
        release((struct request *)unwanted);
    return access->error;
}

struct outcome access_finish(MPI_Request *request)
{
    struct request *started = (struct request *)*request;
    *request = MPI_REQUEST_NULL;
    request_wait(started);
    forget_failed_write(started);
    return wait_and_release(started);
}

/* A pipe can keep a system call waiting for ever, and has no offsets to keep a rank's accesses in order. So even a
 * blocking access to one joins the queue. */
struct outcome access_run(struct access *access, const char *call)
{
    if (!access->transfer.file->storage.is_pipe) {
        access_perform(access);
        return access_conclude(access);
    }
    MPI_Request request;
    struct outcome outcome = EMPTY_OUTCOME;
    outcome.error = enqueue(access, call, true, &request);
    return outcome.error == MPI_SUCCESS ? access_finish(&request) : outcome;
}

static void wait_until(struct file *file, bool (*holds)(const struct file *file))
{
    struct awaited awaited = {.comm = &file->core, .peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(file->core.endpoint, &awaited);
    while (!holds(file))
        wait_turn(&wait);
    wait_end(&wait);
}

static bool collectives_are_performed(const struct file *file)
{
    return !atomic_load(&file->collective.is_busy);
}

static bool the_rest_are_complete(const struct file *file)
{
    return !atomic_load(&file->independent.is_busy) && atomic_load(&file->unconcluded_reads) == 0;
}

void file_drain_collectives(struct file *file)
{
    wait_until(file, collectives_are_performed);
    finish_votes(file);
}

void file_drain(struct file *file)
{
    file_drain_collectives(file);
    wait_until(file, the_rest_are_complete);
}
