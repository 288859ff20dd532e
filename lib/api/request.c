/* Starting, cancelling and freeing requests of every class. */
#include "api/p2p_call.h"
#include "p2p/blame.h"
#include "p2p/buffered.h"
#include "p2p/retire.h"

static int resolve_in_place(const MPI_Request *handle, struct request **request)
{
    if (unlikely(!handle))
        return fail(MPI_ERR_ARG, "the pointer to the request is NULL");
    return request_resolve(*handle, request);
}

static int start_one(const MPI_Request *handle, struct blame *blame)
{
    struct request *request;
    TRY(resolve_in_place(handle, &request));
    struct endpoint *endpoint = request->endpoint;
    int code, attempts = 0;
    do {
        endpoint_lock(endpoint);
        code = request_start(request);
        endpoint_unlock(endpoint);
    } while (unlikely(code != MPI_SUCCESS) && buffered_may_retry(endpoint, code, &attempts));
    return likely(code == MPI_SUCCESS) ? MPI_SUCCESS : blame_on(blame, request->comm, code);
}

/* A request that could not be started is found before any is. */
static int start_all(int count, const MPI_Request array_of_requests[], struct blame *blame)
{
    if (count < 0)
        return fail(MPI_ERR_COUNT, "the count of requests is %d, but cannot be negative", count);
    if (count > 0)
        REQUIRE_POINTER(array_of_requests);
    for (int i = 0; i < count; i++) {
        struct request *request;
        TRY(request_resolve(array_of_requests[i], &request));
        if (unlikely(!request->persistent || request_state(request) != REQUEST_INACTIVE))
            return blame_on(blame, request->comm,
                            fail(MPI_ERR_REQUEST, "request %d of %d is %s", i, count,
                                 request->persistent ? "already active; complete it first" : "not persistent"));
    }
    for (int i = 0; i < count; i++)
        TRY(start_one(&array_of_requests[i], blame));
    return MPI_SUCCESS;
}

static int cancel(const MPI_Request *handle, struct blame *blame)
{
    struct request *request;
    TRY(resolve_in_place(handle, &request));
    if (request == request->endpoint->finished)
        return MPI_SUCCESS;
    struct comm_core *comm = request->comm;
    int code = MPI_SUCCESS;
    if (request->class->is_collective)
        code = fail(MPI_ERR_REQUEST, "a collective operation cannot be cancelled");
    else if (request_state(request) == REQUEST_INACTIVE)
        code = fail(MPI_ERR_REQUEST, "the request is not active");
    else if (request->class->cancel)
        code = request->class->cancel(request);
    return code == MPI_SUCCESS ? MPI_SUCCESS : blame_on(blame, comm, code);
}

/* The class may destroy the request before its error is known, so the communicator is kept across the call. */
static int free_by_class(struct request *request, struct blame *blame)
{
    struct comm_core *comm = request->comm;
    if (!comm)
        return request->class->free(request);
    comm_core_hold(comm);
    int code = request->class->free(request);
    if (code != MPI_SUCCESS)
        blame_on(blame, comm, code);
    comm_core_let_go(comm);
    return code;
}

/* The standard forbids it, but nothing is lost once the operation is complete. */
static int free_nonblocking_collective(MPI_Request *handle, struct blame *blame)
{
    struct request *request = (struct request *)*handle;
    if (request_is_done(request))
        return request_retire(handle, MPI_STATUS_IGNORE, blame);
    return blame_on(blame, request->comm,
                    fail(MPI_ERR_REQUEST, "a running collective cannot be freed; complete it with Wait or Test"));
}

static int free_request(MPI_Request *handle, struct blame *blame)
{
    struct request *request;
    TRY(resolve_in_place(handle, &request));
    if (request->class->is_collective && !request->persistent)
        return free_nonblocking_collective(handle, blame);
    *handle = MPI_REQUEST_NULL;
    if (request->class->free)
        return free_by_class(request, blame);
    struct endpoint *endpoint = request->endpoint;
    if (request != endpoint->finished) {
        endpoint_lock(endpoint);
        request_release(request);
        endpoint_unlock(endpoint);
    }
    return MPI_SUCCESS;
}

int PMPI_Start(MPI_Request *request)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, start_one(request, &blame));
}

int PMPI_Startall(int count, MPI_Request array_of_requests[])
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, start_all(count, array_of_requests, &blame));
}

int PMPI_Cancel(MPI_Request *request)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, cancel(request, &blame));
}

int PMPI_Request_free(MPI_Request *request)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, free_request(request, &blame));
}
