/* Completion callbacks. The last of a continuation's requests to complete queues it, as a user task of its own endpoint
 * or for the set's next poll. Running it retires the requests, as a Wait would, and then calls back. */
#include "api/p2p_call.h"
#include "api/retire.h"
#include "base/memory.h"
#include "comm/library_state.h"
#include "endpoint/network.h"
#include "fifo/mailbox.h"
#include "progress/user_code.h"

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
    MPIX_Continue_cb_function *callback;
    void *state;
    MPI_Status *statuses;
    bool is_for_array;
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

static bool run(struct user_task *task)
{
    struct continuation *continuation = CONTAINER_OF(task, struct continuation, task);
    struct callback_set *set = continuation->set;
    int error = MPI_SUCCESS;
    for (int i = 0; i < continuation->count; i++) {
        MPI_Status *status = continuation->statuses ? &continuation->statuses[i] : MPI_STATUS_IGNORE;
        int code = retire_one(continuation->handles[i], status);
        if (status)
            status->MPI_ERROR = code;
        error =
            first_error(error, code != MPI_SUCCESS && status && continuation->is_for_array ? MPI_ERR_IN_STATUS : code);
    }
    error = continuation->callback(error, continuation->state);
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

static int check_requests(int count, const MPI_Request requests[], MPI_Request set)
{
    struct request *request;
    TRY(request_resolve(set, &request));
    if (request->class != &set_class && request->class != &polled_set_class)
        return fail(MPI_ERR_REQUEST, "the set does not come from MPIX_Continue_init");
    TRY(require_count(count));
    TRY(count > 0 ? require_argument(requests, "request") : MPI_SUCCESS);
    for (int i = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL)
            continue;
        TRY(request_resolve(requests[i], &request));
        if (requests[i] == set || request->on_complete)
            return fail(MPI_ERR_REQUEST,
                        "request %d is the set itself, or a schedule or another callback has it already", i);
    }
    return MPI_SUCCESS;
}

/* A callback never runs inside this call, so MPIX_CONT_DEFER_COMPLETE always holds. */
static int attach(int count, MPI_Request requests[], struct continuation given, int flags, MPI_Request handle)
{
    TRY(check_requests(count, requests, handle));
    TRY(given.callback ? MPI_SUCCESS : error_null_argument("callback"));
    if (flags & ~MPIX_CONT_DEFER_COMPLETE)
        return fail(MPI_ERR_ARG, "the flags are %#x, but only MPIX_CONT_DEFER_COMPLETE has a meaning here",
                    (unsigned)flags);

    struct continuation *continuation = allocate(sizeof *continuation + (size_t)count * sizeof(MPI_Request));
    struct callback_set *set = given.set = set_of((struct request *)handle);
    struct endpoint *endpoint = set->request.endpoint;
    given.task = (struct user_task){.home = endpoint_of_caller(), .float_mode = float_mode_get(), .run = run};
    given.count = count;
    *continuation = given;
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
    return MPI_SUCCESS;
}

static int make_set(int flags, int max_poll, MPI_Info info, MPI_Request *handle)
{
    struct info *hints;
    TRY(library_require());
    TRY(info_resolve(info, &hints));
    TRY(require_argument(handle, "set"));
    if (flags & ~MPIX_CONT_POLL_ONLY || max_poll < 0)
        return fail(MPI_ERR_ARG, "the flags are %#x and max_poll is %d; they take MPIX_CONT_POLL_ONLY, and 0 or more",
                    (unsigned)flags, max_poll);
    struct callback_set *set = allocate_zeroed(1, sizeof *set);
    request_init(&set->request, endpoint_of_caller(), NULL, flags ? &polled_set_class : &set_class);
    set->request.persistent = true;
    set->most_per_poll = max_poll;
    pthread_mutex_init(&set->ready_lock, NULL);
    list_init(&set->ready);
    atomic_fetch_add(&polled_requests, flags != 0);
    *handle = request_handle(&set->request);
    return MPI_SUCCESS;
}

int PMPIX_Continue_init(int flags, int max_poll, MPI_Info info, MPI_Request *set)
{
    return ON_SELF(make_set(flags, max_poll, info, set));
}

int PMPIX_Continue(MPI_Request *request, MPIX_Continue_cb_function *callback, void *state, int flags,
                   MPI_Status *status, MPI_Request set)
{
    struct continuation given = {.callback = callback, .state = state, .statuses = status};
    return ON_SELF(attach(1, request, given, flags, set));
}

int PMPIX_Continueall(int count, MPI_Request requests[], MPIX_Continue_cb_function *callback, void *state, int flags,
                      MPI_Status statuses[], MPI_Request set)
{
    struct continuation given = {.callback = callback, .state = state, .statuses = statuses, .is_for_array = true};
    return ON_SELF(attach(count, requests, given, flags, set));
}
