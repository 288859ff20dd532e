/* Generalized requests and their steps.
 *
 * A step is a user task that submits itself again after each run. Completing the request withdraws the task; if that is
 * too late, because the step is running, the task finishes the request when the step returns. So the user's query and
 * free functions never overlap the step, and exactly one party calls the free function:
 *
 *     the Wait or Test that retires the request, or else the later of MPI_Request_free and finish() */
#include "p2p/generalized.h"

#include "base/memory.h"
#include "progress/user_code.h"

struct generalized {
    struct request request;
    struct generalized_callbacks callbacks;
    _Atomic(struct endpoint *) home; /* request.endpoint, for a thread that completes it while another registers it */

    /* Under the lock of `home`. */
    MPIX_Grequest_step_function *step; /* NULL until it is registered */
    void *step_state;
    struct user_task task;
    bool is_completed; /* by the user's word; the request is done once no step can be running */
    bool is_freed;
};

static struct generalized *generalized_of(struct request *request)
{
    return CONTAINER_OF(request, struct generalized, request);
}

static struct endpoint *lock_home(struct generalized *operation)
{
    for (;;) {
        /* Takes what was done under the old home's lock from the release in leave_home(). */
        struct endpoint *home = atomic_load_explicit(&operation->home, memory_order_acquire);
        endpoint_lock(home);
        if (atomic_load_explicit(&operation->home, memory_order_acquire) == home)
            return home;
        endpoint_unlock(home);
    }
}

static int query(struct request *request, MPI_Status *status)
{
    const struct generalized_callbacks *callbacks = &generalized_of(request)->callbacks;
    return callbacks->query ? callbacks->query(callbacks->state, status) : MPI_SUCCESS;
}

static int free_state(struct request *request)
{
    const struct generalized_callbacks *callbacks = &generalized_of(request)->callbacks;
    return callbacks->free ? callbacks->free(callbacks->state) : MPI_SUCCESS;
}

static int cancel(struct request *request)
{
    struct generalized *operation = generalized_of(request);
    struct endpoint *home = lock_home(operation);
    bool is_completed = operation->is_completed;
    struct generalized_callbacks callbacks = operation->callbacks;
    endpoint_unlock(home);
    return callbacks.cancel ? callbacks.cancel(callbacks.state, is_completed) : MPI_SUCCESS;
}

/* For one that is done and has lost its handle. */
static int discard(struct request *request)
{
    struct endpoint *home = request->endpoint;
    int code = free_state(request);
    endpoint_lock(home);
    request_release(request);
    endpoint_unlock(home);
    return code;
}

static int give_up_handle(struct request *request)
{
    struct generalized *operation = generalized_of(request);
    struct endpoint *home = lock_home(operation);
    operation->is_freed = true;
    bool is_done = request_is_done(request);
    endpoint_unlock(home);
    return is_done ? discard(request) : MPI_SUCCESS;
}

static void destroy(struct request *request)
{
    free(generalized_of(request));
}

static const struct request_class generalized_class = {
    .destroy = destroy, .cancel = cancel, .query = query, .retire = free_state, .free = give_up_handle};

struct request *generalized_start(struct endpoint *endpoint, struct generalized_callbacks callbacks)
{
    struct generalized *operation = allocate_zeroed(1, sizeof *operation);
    request_init(&operation->request, endpoint, NULL, &generalized_class);
    request_set_state(&operation->request, REQUEST_ACTIVE);
    operation->callbacks = callbacks;
    atomic_init(&operation->home, endpoint);
    return &operation->request;
}

/* Enters with the lock and leaves without it. Returns an error that no Wait or Test is left to report. */
static int finish(struct generalized *operation)
{
    struct request *request = &operation->request;
    struct endpoint *home = request->endpoint;
    bool is_freed = operation->is_freed;
    int failure = request->outcome.error;
    if (operation->step)
        user_operation_end(home);
    request_complete(request);
    endpoint_unlock(home);
    endpoint_wake(home);
    if (!is_freed)
        return MPI_SUCCESS;
    int code = discard(request);
    return failure != MPI_SUCCESS ? failure : code;
}

static bool run_step(struct user_task *task)
{
    struct generalized *operation = CONTAINER_OF(task, struct generalized, task);
    struct endpoint *home = operation->request.endpoint;
    endpoint_lock(home);
    if (!operation->is_completed) {
        endpoint_unlock(home);
        int code = operation->step(request_handle(&operation->request), operation->step_state);
        endpoint_lock(home);
        operation->request.outcome.error = code;
        operation->is_completed |= code != MPI_SUCCESS;
    }
    if (!operation->is_completed) {
        user_task_submit(home, task);
        endpoint_unlock(home);
        return false;
    }
    int unreported = finish(operation);
    if (unreported != MPI_SUCCESS)
        warning("a generalized request failed with error code %d after MPI_Request_free, so no call can report it",
                unreported);
    return true;
}

static int require_generalized(const struct request *request)
{
    if (request->class != &generalized_class)
        return fail(MPI_ERR_REQUEST, "the request does not come from MPI_Grequest_start");
    return MPI_SUCCESS;
}

/* With the old home's lock. */
static int leave_home(struct generalized *operation, struct endpoint *destination, MPIX_Grequest_step_function *step,
                      void *state)
{
    if (operation->step)
        return fail(MPI_ERR_REQUEST, "the request already has a step");
    if (operation->is_completed)
        return fail(MPI_ERR_REQUEST, "the request is already complete");
    operation->step = step;
    operation->step_state = state;
    if (operation->request.endpoint != destination)
        operation->request.endpoint = destination;
    /* Hands the operation to the new home's lock, through the acquire in lock_home(). */
    atomic_store_explicit(&operation->home, destination, memory_order_release);
    return MPI_SUCCESS;
}

int generalized_register(struct request *request, struct comm_core *comm, MPIX_Grequest_step_function *step,
                         void *state)
{
    TRY(require_generalized(request));
    struct generalized *operation = generalized_of(request);
    struct endpoint *old_home = lock_home(operation);
    struct endpoint *home = comm->endpoint;
    int code = leave_home(operation, home, step, state);
    endpoint_unlock(old_home);
    TRY(code);

    endpoint_lock(home);
    request->comm = comm;
    comm_core_retain(comm);
    request_open_on(comm);
    operation->task.run = run_step;
    user_operation_begin(comm, &operation->task);
    user_task_submit(home, &operation->task);
    endpoint_unlock(home);
    endpoint_wake(home); /* its sleepers may only nap from now on */
    return MPI_SUCCESS;
}

int generalized_complete(struct request *request)
{
    TRY(require_generalized(request));
    struct generalized *operation = generalized_of(request);
    struct endpoint *home = lock_home(operation);
    if (operation->is_completed) {
        endpoint_unlock(home);
        return fail(MPI_ERR_REQUEST, "the request is already complete");
    }
    operation->is_completed = true;
    if (!operation->step || user_task_withdraw(&operation->task))
        return finish(operation);
    endpoint_unlock(home);
    return MPI_SUCCESS;
}
