/* Generalized requests, their steps, and progress by hand. */
#include "p2p/generalized.h"
#include "api/p2p_call.h"
#include "comm/lifetime.h"

static int register_step(MPI_Request handle, MPI_Comm comm_handle, MPIX_Grequest_step_function *step, void *state)
{
    struct comm *comm;
    TRY(comm_resolve(comm_handle, &comm));
    struct request *request;
    TRY(request_resolve(handle, &request));
    REQUIRE_POINTER(step);
    return generalized_register(request, &comm->core, step, state);
}

static int take_turn(MPI_Comm handle)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    if (!progress(comm->core.endpoint))
        progress_found_nothing();
    return MPI_SUCCESS;
}

static int start(struct generalized_callbacks callbacks, MPI_Request *request)
{
    TRY(library_require());
    REQUIRE_POINTER(request);
    *request = request_handle(generalized_start(endpoint_of_caller(), callbacks));
    return MPI_SUCCESS;
}

int PMPI_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request)
{
    struct generalized_callbacks callbacks = {query_fn, free_fn, cancel_fn, extra_state};
    return ON_SELF(start(callbacks, request));
}

static int complete(MPI_Request handle)
{
    struct request *request;
    TRY(request_resolve(handle, &request));
    return generalized_complete(request);
}

int PMPI_Grequest_complete(MPI_Request request)
{
    return ON_SELF(complete(request));
}

int PMPIX_Register_grequest(MPI_Request request, MPI_Comm comm, MPIX_Grequest_step_function *step, void *state)
{
    return ON_COMM(comm, register_step(request, comm, step, state));
}

int PMPIX_Progress(MPI_Comm comm)
{
    return ON_COMM(comm, take_turn(comm));
}
