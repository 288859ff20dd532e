#include "p2p/blame.h"

int blame_on(struct blame *blame, struct comm_core *comm, int code)
{
    if (blame->cause != MPI_SUCCESS)
        return code;
    *blame = (struct blame){comm, code};
    if (comm)
        comm_core_hold(comm);
    return code;
}
