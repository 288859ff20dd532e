/* Raising the errors of requests and messages. */
#include "api/blame.h"

int blame_on(struct blame *blame, struct comm_core *comm, int code)
{
    if (blame->cause != MPI_SUCCESS)
        return code;
    *blame = (struct blame){comm, code};
    if (comm)
        comm_core_hold(comm);
    return code;
}

int raise_on_blamed(struct blame *blame, const char *call, int code)
{
    int cause = code == MPI_ERR_IN_STATUS && blame->cause != MPI_SUCCESS ? blame->cause : code;
    if (!blame->comm) {
        raise_on_self(call, cause);
        return code;
    }
    raise_on_core(blame->comm, call, cause);
    comm_core_let_go(blame->comm);
    return code;
}
