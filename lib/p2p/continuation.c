/* The last of a continuation's requests to complete queues it, as a user task of its own endpoint
 * or for the set's next poll. Running it retires the requests, as a Wait would, and then calls back. */
#include "p2p/continuation.h"

#include "base/memory.h"
#include "base/rank_host.h"
#include "endpoint/network.h"
#include "fifo/mailbox.h"
#include "p2p/retire.h"
#include "progress/user_code.h"
#include "progress/wait.h"

#include <stdlib.h>

/* Each continuation holds a reference. */
struct callback_set {
    struct request request;
    int most_per_poll;
    long pending; /* this and the next are under its endpoint's lock */
    int first_error;

    pthread_mutex_t ready_lock; /* which is taken under other endpoints' locks */
    struct list ready;
};

struct continuation {
    struct user_task task;
    struct callback_set *set;
    struct callback callback;
    _Atomic int incomplete;
    int count;
    MPI_Request handles[];
};

static struct callback_set *set_of(struct request *request)
{
    return CONTAINER_OF(request, struct callback_set, request);
}

/* With the lock. */
static void complete_if_idle(struct callback_set *set)
{
    if (set->pending == 0 && request_state(&set->request) == REQUEST_ACTIVE) {
        set->request.outcome.error = set->first_error;
        request_complete(&set->request);
    }
}

static int start_set(struct request *request)
{
    complete_if_idle(set_of(request));
    return MPI_SUCCESS;
}

static int forget_error(struct request *request)
{
    endpoint_lock(request->endpoint);
    set_of(request)->first_error = MPI_SUCCESS;
    endpoint_unlock(request->endpoint);
    return MPI_SUCCESS;
}

static void destroy_set(struct request *request)
{
    if (request->class->poll)
        atomic_fetch_sub(&polled_requests, 1);
    pthread_mutex_destroy(&set_of(request)->ready_lock);
    free(set_of(request));
}

static int retire_one(MPI_Request handle, MPI_Status *status)
{
    struct request *request = (struct request *)handle;
    if (handle == MPI_REQUEST_NULL) {
        status_set_empty(status);
        return MPI_SUCCESS;
    }
    struct blame blame = {0};
    struct endpoint *endpoint = request->endpoint;
    bool is_persistent = request->persistent;
    int code = request_retire(&handle, status, &blame);
    if (blame.comm)
        comm_core_let_go(blame.comm);
    endpoint_lock(endpoint);
    if (is_persistent)
        request_release(request);
    endpoint_unlock(endpoint);
    atomic_fetch_sub(&endpoint->continuations, 1);
    return code;
}

/* Gives the error for the callback. */
static int retire_all(const struct continuation *continuation)
{
    MPI_Status *statuses = continuation->callback.statuses;
    int error = MPI_SUCCESS;
    for (int i = 0; i < continuation->count; i++) {
        int code = retire_one(continuation->handles[i], statuses ? &statuses[i] : MPI_STATUS_IGNORE);
        if (statuses)
            statuses[i].MPI_ERROR = code;
        error = first_error(error, code);
    }
    if (error != MPI_SUCCESS && statuses && continuation->callback.is_for_array)
        return MPI_ERR_IN_STATUS;
    return error;
}

static bool run(struct user_task *task)
{
    struct continuation *continuation = CONTAINER_OF(task, struct continuation, task);
    struct callback_set *set = continuation->set;
    int error = continuation->callback.function(retire_all(continuation), continuation->callback.state);
    free(continuation);

    struct endpoint *endpoint = set->request.endpoint;
    endpoint_lock(endpoint);
    set->first_error = first_error(set->first_error, error);
    set->pending--;
    complete_if_idle(set);
    request_release(&set->request);
    atomic_fetch_sub(&endpoint->continuations, 1);
    endpoint_wake(endpoint);
    endpoint_unlock(endpoint);
    return true;
}

static bool poll_set(struct request *request)
{
    struct callback_set *set = set_of(request);
    struct thread *self = thread_self();
    int ran = 0;
    for (; !self->stepping && (set->most_per_poll == 0 || ran < set->most_per_poll); ran++) {
        pthread_mutex_lock(&set->ready_lock);
        struct list *link = list_pop(&set->ready);
        pthread_mutex_unlock(&set->ready_lock);
        if (!link)
            break;
        struct user_task *task = CONTAINER_OF(link, struct user_task, link);
        self->stepping = task->home;
        run(task);
        self->stepping = NULL;
    }
    return ran > 0;
}

/* Neither kind can be watched: it may become active again after it has completed. */
static const struct request_class set_class = {
    .start = start_set, .destroy = destroy_set, .retire = forget_error, .completes_without_lock = true};
static const struct request_class polled_set_class = {.start = start_set,
                                                      .destroy = destroy_set,
                                                      .retire = forget_error,
                                                      .poll = poll_set,
                                                      .completes_without_lock = true};

/* With the lock of `endpoint`. */
static void count_down(struct continuation *continuation, struct endpoint *endpoint)
{
    struct callback_set *set = continuation->set;
    if (atomic_fetch_sub(&continuation->incomplete, 1) > 1)
        return;
    if (!set->request.class->poll) {
        user_task_submit(endpoint, &continuation->task);
        return;
    }
    struct endpoint *poller = set->request.endpoint;
    pthread_mutex_lock(&set->ready_lock);
    list_append(&set->ready, &continuation->task.link);
    pthread_mutex_unlock(&set->ready_lock);
    endpoint_wake(poller);
}

static void request_completed(struct request *request)
{
    request->on_complete = NULL;
    count_down(request->owner, request->endpoint);
}

static void take_over(struct continuation *continuation, int index, MPI_Request *handle)
{
    struct request *request = (struct request *)*handle;
    continuation->handles[index] = MPI_REQUEST_NULL;
    if (*handle == MPI_REQUEST_NULL || request_state(request) == REQUEST_INACTIVE)
        return;
    struct endpoint *endpoint = request->endpoint;
    continuation->handles[index] = *handle;
    atomic_fetch_add(&endpoint->continuations, 1);
    endpoint_lock(endpoint);
    if (request->persistent)
        request->references++;
    else
        *handle = MPI_REQUEST_NULL;
    if (request_state(request) == REQUEST_ACTIVE) {
        atomic_fetch_add(&continuation->incomplete, 1);
        request->on_complete = request_completed;
        request->owner = continuation;
    }
    if (endpoint->network)
        network_flush(endpoint->network);
    endpoint_unlock(endpoint);
}

bool request_is_callback_set(const struct request *request)
{
    return request->class == &set_class || request->class == &polled_set_class;
}

void continuation_attach(struct request *set_request, int count, MPI_Request requests[], struct callback callback)
{
    struct callback_set *set = set_of(set_request);
    struct endpoint *endpoint = set->request.endpoint;
    struct continuation *continuation = allocate(sizeof *continuation + (size_t)count * sizeof(MPI_Request));
    rank_expects_callbacks();
    continuation->task = (struct user_task){.home = endpoint_of_caller(), .float_mode = float_mode_get(), .run = run};
    continuation->set = set;
    continuation->callback = callback;
    continuation->count = count;
    atomic_init(&continuation->incomplete, 1);

    atomic_fetch_add(&endpoint->continuations, 1);
    endpoint_lock(endpoint);
    set->pending++;
    set->request.references++;
    if (request_state(&set->request) == REQUEST_DONE)
        request_set_state(&set->request, REQUEST_ACTIVE);
    endpoint_unlock(endpoint);
    for (int i = 0; i < count; i++)
        take_over(continuation, i, &requests[i]);
    endpoint_lock(endpoint);
    count_down(continuation, endpoint);
    endpoint_unlock(endpoint);
    mailbox_nudge_helper();
}

struct request *callback_set_new(bool is_polled, int most_per_poll)
{
    struct callback_set *set = allocate_zeroed(1, sizeof *set);
    request_init(&set->request, endpoint_of_caller(), NULL, is_polled ? &polled_set_class : &set_class);
    set->request.persistent = true;
    set->most_per_poll = most_per_poll;
    pthread_mutex_init(&set->ready_lock, NULL);
    list_init(&set->ready);
    if (is_polled)
        atomic_fetch_add(&polled_requests, 1);
    return &set->request;
}
