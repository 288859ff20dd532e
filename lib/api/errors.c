/* Error handlers, classes, codes and strings. Windows, sessions and files get their handlers elsewhere. */
#include "api/raise.h"
#include "base/error_codes.h"

#include <string.h>

int PMPI_Comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn, MPI_Errhandler *errhandler)
{
    return ON_SELF(errhandler_create(OBJECT_COMM, (any_function *)comm_errhandler_fn, errhandler));
}

int PMPI_Win_create_errhandler(MPI_Win_errhandler_function *win_errhandler_fn, MPI_Errhandler *errhandler)
{
    return ON_SELF(errhandler_create(OBJECT_WIN, (any_function *)win_errhandler_fn, errhandler));
}

int PMPI_Session_create_errhandler(MPI_Session_errhandler_function *session_errhandler_fn, MPI_Errhandler *errhandler)
{
    return ON_SELF(errhandler_create(OBJECT_SESSION, (any_function *)session_errhandler_fn, errhandler));
}

int PMPI_File_create_errhandler(MPI_File_errhandler_function *file_errhandler_fn, MPI_Errhandler *errhandler)
{
    return ON_SELF(errhandler_create(OBJECT_FILE, (any_function *)file_errhandler_fn, errhandler));
}

int PMPI_Errhandler_free(MPI_Errhandler *errhandler)
{
    return ON_SELF(errhandler_free(errhandler));
}

static int set_errhandler(MPI_Comm handle, MPI_Errhandler errhandler)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    TRY(errhandler_slot_set(&comm->core.errhandler, OBJECT_COMM, errhandler));
    for (int branch = 0; branch < comm->branch_count; branch++)
        TRY(errhandler_slot_set(&comm->branches[branch]->core.errhandler, OBJECT_COMM, errhandler));
    return MPI_SUCCESS;
}

int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler)
{
    return ON_COMM(comm, set_errhandler(comm, errhandler));
}

static int get_errhandler(MPI_Comm handle, MPI_Errhandler *errhandler)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(errhandler);
    *errhandler = errhandler_slot_get(&comm->core.errhandler);
    return MPI_SUCCESS;
}

int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler)
{
    return ON_COMM(comm, get_errhandler(comm, errhandler));
}

static int call_errhandler(MPI_Comm handle, const char *call, int errorcode)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    raise_on_core(&comm->core, call, errorcode);
    return MPI_SUCCESS;
}

int PMPI_Comm_call_errhandler(MPI_Comm comm, int errorcode)
{
    return ON_COMM(comm, call_errhandler(comm, CALL_NAME, errorcode));
}

static int get_class(int errorcode, int *errorclass)
{
    REQUIRE_POINTER(errorclass);
    return error_code_class(errorcode, errorclass);
}

int PMPI_Error_class(int errorcode, int *errorclass)
{
    return ON_SELF(get_class(errorcode, errorclass));
}

static int get_string(int errorcode, char *string, int *resultlen)
{
    REQUIRE_POINTER(string);
    REQUIRE_POINTER(resultlen);
    TRY(error_code_text(errorcode, string));
    *resultlen = (int)strlen(string);
    return MPI_SUCCESS;
}

int PMPI_Error_string(int errorcode, char *string, int *resultlen)
{
    return ON_SELF(get_string(errorcode, string, resultlen));
}

static int add_class(int *errorclass)
{
    REQUIRE_POINTER(errorclass);
    *errorclass = user_error_add_class();
    return MPI_SUCCESS;
}

int PMPI_Add_error_class(int *errorclass)
{
    return ON_SELF(add_class(errorclass));
}

static int add_code(int errorclass, int *errorcode)
{
    REQUIRE_POINTER(errorcode);
    return user_error_add_code(errorclass, errorcode);
}

int PMPI_Add_error_code(int errorclass, int *errorcode)
{
    return ON_SELF(add_code(errorclass, errorcode));
}

static int add_string(int errorcode, const char *string)
{
    REQUIRE_POINTER(string);
    return user_error_add_text(errorcode, string);
}

int PMPI_Add_error_string(int errorcode, const char *string)
{
    return ON_SELF(add_string(errorcode, string));
}

int PMPI_Remove_error_class(int errorclass)
{
    return ON_SELF(user_error_remove_class(errorclass));
}

int PMPI_Remove_error_code(int errorcode)
{
    return ON_SELF(user_error_remove_code(errorcode));
}

int PMPI_Remove_error_string(int errorcode)
{
    return ON_SELF(user_error_remove_text(errorcode));
}
