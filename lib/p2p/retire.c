/* Reporting and retiring requests of every class. */
#include "p2p/retire.h"

#include "p2p/interrupted.h"

/* The class's query always gets a status, and cannot change the caller's MPI_ERROR. */
static int query(struct request *request, MPI_Status *status)
{
    MPI_Status filled = {0};
    status_fill(&filled, &request->outcome);
    int code = request->class->query(request, &filled);
    if (status != MPI_STATUS_IGNORE) {
        filled.MPI_ERROR = status->MPI_ERROR;
        *status = filled;
    }
    return code;
}

static int report(struct request *request, MPI_Status *status, struct blame *blame)
{
    int code = MPI_SUCCESS;
    if (request->class->query)
        code = query(request, status);
    else
        status_fill(status, &request->outcome);
    if (request->outcome.error != MPI_SUCCESS)
        code = request->outcome.error;
    return code == MPI_SUCCESS ? MPI_SUCCESS : blame_on(blame, request->comm, code);
}

int request_report(struct request *request, MPI_Status *status, struct blame *blame)
{
    if (request_resume_if_interrupted(request))
        return blame_on(blame, request->comm, MPIX_ERR_PROC_FAILED_PENDING);
    return report(request, status, blame);
}

static OUT_OF_LINE int retire_by_class(MPI_Request *handle, MPI_Status *status, struct blame *blame)
{
    struct request *request = (struct request *)*handle;
    struct endpoint *endpoint = request->endpoint;
    if (request_resume_if_interrupted(request))
        return blame_on(blame, request->comm, MPIX_ERR_PROC_FAILED_PENDING);
    int code = report(request, status, blame);
    if (request->class->retire) {
        int retired = request->class->retire(request);
        if (code == MPI_SUCCESS && retired != MPI_SUCCESS)
            code = blame_on(blame, request->comm, retired);
    }
    endpoint_lock(endpoint);
    request_retire_locked(request, handle);
    endpoint_unlock(endpoint);
    return code;
}

int request_retire(MPI_Request *handle, MPI_Status *status, struct blame *blame)
{
    if (unlikely(!request_is_plain((struct request *)*handle)))
        return retire_by_class(handle, status, blame);
    request_retire_plain(handle, status);
    return MPI_SUCCESS;
}
