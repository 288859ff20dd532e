/* The default file error handler, which decides what becomes of the calls in unsupported_io.c. */
#include "api/file.h"

static struct errhandler_slot default_errhandler = {.handle = MPI_ERRORS_RETURN};

static int raise_on_file(const char *call, int code)
{
    return raise_on_slot(&default_errhandler, OBJECT_FILE, MPI_FILE_NULL, call, code);
}

int finish_on_file(const char *call, int code)
{
    return code == MPI_SUCCESS ? MPI_SUCCESS : raise_on_file(call, code);
}

static int check_file(MPI_File file)
{
    if (file != MPI_FILE_NULL)
        return fail(MPI_ERR_FILE, "the handle %#zx is not a file; without MPI-IO there is only MPI_FILE_NULL",
                    (size_t)file);
    return MPI_SUCCESS;
}

static int set_errhandler(MPI_File file, MPI_Errhandler errhandler)
{
    TRY(check_file(file));
    return errhandler_slot_set(&default_errhandler, OBJECT_FILE, errhandler);
}

#pragma weak MPI_File_set_errhandler = PMPI_File_set_errhandler
int PMPI_File_set_errhandler(MPI_File file, MPI_Errhandler errhandler)
{
    return ON_FILE(set_errhandler(file, errhandler));
}

static int get_errhandler(MPI_File file, MPI_Errhandler *errhandler)
{
    TRY(check_file(file));
    REQUIRE_POINTER(errhandler);
    *errhandler = errhandler_slot_get(&default_errhandler);
    return MPI_SUCCESS;
}

#pragma weak MPI_File_get_errhandler = PMPI_File_get_errhandler
int PMPI_File_get_errhandler(MPI_File file, MPI_Errhandler *errhandler)
{
    return ON_FILE(get_errhandler(file, errhandler));
}

static int call_errhandler(MPI_File file, const char *call, int errorcode)
{
    TRY(check_file(file));
    raise_on_file(call, errorcode);
    return MPI_SUCCESS;
}

#pragma weak MPI_File_call_errhandler = PMPI_File_call_errhandler
int PMPI_File_call_errhandler(MPI_File fh, int errorcode)
{
    return ON_FILE(call_errhandler(fh, CALL_NAME, errorcode));
}
