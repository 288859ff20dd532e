/* Raising the errors of requests and messages. */
#include "api/blame.h"

int blame_on(struct blame *blame, struct comm_core *comm, int code)
{
    if (blame->cause != MPI_SUCCESS)
        return code;
    *blame = (struct blame){comm, code};
    if (comm) {
        endpoint_lock(comm->endpoint);
        comm_core_retain(comm);
        endpoint_unlock(comm->endpoint);
    }
    return code;
}

int raise_on_blamed(struct blame *blame, const char *call, int code)
{
    int cause = code == MPI_ERR_IN_STATUS && blame->cause != MPI_SUCCESS ? blame->cause : code;
    if (!blame->comm) {
        raise_on_self(call, cause);
        return code;
    }
    struct endpoint *endpoint = blame->comm->endpoint;
    raise_on_core(blame->comm, call, cause);
    endpoint_lock(endpoint);
    comm_core_release(blame->comm);
    endpoint_unlock(endpoint);
    return code;
}
