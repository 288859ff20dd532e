#include "bindings/refusal.h"

#include <pthread.h>

int code_with_message(int *kept, int error_class, const char *message)
{
    static pthread_mutex_t codes_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&codes_lock);
    if (*kept == MPI_SUCCESS)
        PMPI_Add_error_code(error_class, kept);
    int code = *kept;
    pthread_mutex_unlock(&codes_lock);
    PMPI_Add_error_string(code, message);
    return code;
}

void raise_on(struct owner owner, int code)
{
    switch (owner.kind) {
    case OWNED_BY_COMM:
        PMPI_Comm_call_errhandler(owner.handle, code);
        break;
    case OWNED_BY_FILE:
        PMPI_File_call_errhandler(owner.handle, code);
        break;
    case OWNED_BY_WIN:
        PMPI_Win_call_errhandler(owner.handle, code);
        break;
    case OWNED_BY_SESSION:
        PMPI_Session_call_errhandler(owner.handle, code);
        break;
    }
}
