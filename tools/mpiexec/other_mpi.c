#include "other_mpi.h"

#include "supervisor.h"

#include <sys/socket.h>

static bool attend_caller(int descriptor)
{
    say("a process runs MPICH or Intel MPI itself: it was linked to that statically, or a script has replaced "
        "LD_PRELOAD");
    shutdown(descriptor, SHUT_RDWR);
    return false;
}

int other_mpi_prepare(const struct part *part, struct words *variables)
{
    static int ends[2] = {-1, -1};
    if (part->abi != ABI_UNKNOWN)
        return -1;
    if (ends[0] < 0) {
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            return -1;
        supervisor_watch(ends[0], attend_caller);
    }
    variables_set(variables, "PMI_FD", "%d", ends[1]);
    variables_set(variables, "MPIR_CVAR_PMI_VERSION", "1"); /* or MPICH 5 would stop at seeing PMIx beside it */
    return ends[1];
}
