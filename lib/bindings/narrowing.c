#include "bindings/narrowing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int refuse_integer(const char *call, const char *name, fortran_integer value, struct owner owner)
{
    static int kept;
    char message[MPI_MAX_ERROR_STRING];
    snprintf(message, sizeof message, "%s: %s has the value %" PRId64 ", which is outside %d..%d", call, name, value,
             INT_MIN, INT_MAX);
    int code = code_with_message(&kept, MPI_ERR_ARG, message);
    raise_on(owner, code);
    return code;
}

void widen_errcodes(void *codes, MPI_Count asked, MPI_Comm children)
{
    if (errcodes_in(codes) == MPI_ERRCODES_IGNORE)
        return;
    int started = 0;
    if (children != MPI_COMM_NULL && children != (MPI_Comm)UNSET)
        PMPI_Comm_remote_size(children, &started);
    for (MPI_Count i = (asked > started ? asked : started) - 1; i >= 0; i--) {
        int code;
        memcpy(&code, (int *)codes + i, sizeof code);
        ((fortran_integer *)codes)[i] = code;
    }
}
