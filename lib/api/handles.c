/* Handles as integers, for other languages. These calls cannot fail: a number that no handle has gives an invalid
 * handle, and the call that is given that one says so. */
#include "base/handle_numbers.h"

MPI_Comm PMPI_Comm_fromint(int comm)
{
    return handle_from_number(comm);
}

int PMPI_Comm_toint(MPI_Comm comm)
{
    return handle_to_number(comm);
}

MPI_Errhandler PMPI_Errhandler_fromint(int errhandler)
{
    return handle_from_number(errhandler);
}

int PMPI_Errhandler_toint(MPI_Errhandler errhandler)
{
    return handle_to_number(errhandler);
}

MPI_File PMPI_File_fromint(int file)
{
    return handle_from_number(file);
}

int PMPI_File_toint(MPI_File file)
{
    return handle_to_number(file);
}

MPI_Group PMPI_Group_fromint(int group)
{
    return handle_from_number(group);
}

int PMPI_Group_toint(MPI_Group group)
{
    return handle_to_number(group);
}

MPI_Info PMPI_Info_fromint(int info)
{
    return handle_from_number(info);
}

int PMPI_Info_toint(MPI_Info info)
{
    return handle_to_number(info);
}

MPI_Message PMPI_Message_fromint(int message)
{
    return handle_from_number(message);
}

int PMPI_Message_toint(MPI_Message message)
{
    return handle_to_number(message);
}

MPI_Op PMPI_Op_fromint(int op)
{
    return handle_from_number(op);
}

int PMPI_Op_toint(MPI_Op op)
{
    return handle_to_number(op);
}

MPI_Request PMPI_Request_fromint(int request)
{
    return handle_from_number(request);
}

int PMPI_Request_toint(MPI_Request request)
{
    return unshared_handle_to_number(request);
}

MPI_Session PMPI_Session_fromint(int session)
{
    return handle_from_number(session);
}

int PMPI_Session_toint(MPI_Session session)
{
    return handle_to_number(session);
}

MPI_Datatype PMPI_Type_fromint(int datatype)
{
    return handle_from_number(datatype);
}

int PMPI_Type_toint(MPI_Datatype datatype)
{
    return handle_to_number(datatype);
}

MPI_Win PMPI_Win_fromint(int win)
{
    return handle_from_number(win);
}

int PMPI_Win_toint(MPI_Win win)
{
    return handle_to_number(win);
}

/* Fortran's handles are the same integers. */
#define FORTRAN_CONVERSIONS(kind)                                                                                      \
    extern __typeof__(PMPI_##kind##_c2f) PMPI_##kind##_c2f ALIAS_OF(PMPI_##kind##_toint),                              \
        MPI_##kind##_c2f ALIAS_OF(PMPI_##kind##_toint);                                                                \
    extern __typeof__(PMPI_##kind##_f2c) PMPI_##kind##_f2c ALIAS_OF(PMPI_##kind##_fromint),                            \
        MPI_##kind##_f2c ALIAS_OF(PMPI_##kind##_fromint)
#define ALIAS_OF(function) __attribute__((weak, alias(#function)))

FORTRAN_CONVERSIONS(Comm);
FORTRAN_CONVERSIONS(Errhandler);
FORTRAN_CONVERSIONS(File);
FORTRAN_CONVERSIONS(Group);
FORTRAN_CONVERSIONS(Info);
FORTRAN_CONVERSIONS(Message);
FORTRAN_CONVERSIONS(Op);
FORTRAN_CONVERSIONS(Request);
FORTRAN_CONVERSIONS(Session);
FORTRAN_CONVERSIONS(Type);
FORTRAN_CONVERSIONS(Win);
