/* MPICH's own extensions, as far as binaries need them to load. */
#include "base/error.h"
#include "bindings/relays.h"

#include <unistd.h>

/* Of MPICH's neighbourhoods, Weft knows those that share a folder. The ranks of a node surely do. */
static int neighbourhood_as_type(MPI_Info info)
{
    char folder[MPI_MAX_INFO_VAL + 1] = "";
    int is_given;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get(info, "nbhd_common_dirname", MPI_MAX_INFO_VAL, folder, &is_given);
    return access(folder, F_OK) == 0 ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED;
}

int split_by_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    if (type == SPLIT_BY_NEIGHBOURHOOD)
        type = neighbourhood_as_type(info);
    return MPI_Comm_split_type(comm, type, key, info, made);
}

/* Every C++ program that MPICH's wrapper has linked loads its C++ library, which needs these. */
static int create_op(void *function, void *destructor UNUSED, int commutes, void *state, int *op)
{
    require_main_library();
    MPI_Op made = MPI_OP_NULL;
    int code = MPI_Op_create_c(relay_for(RELAYS_REDUCTION_WITH_STATE, IN_C, function, state), commutes, &made);
    *op = handle_out(made);
    return error_out(code);
}

EXPORT(create_op, MPIX_Op_create_x);

#define CREATE_ERRHANDLER(kind)                                                                                        \
    static int create_for_##kind(void *function, void *destructor UNUSED, void *state, int *errhandler)                \
    {                                                                                                                  \
        require_main_library();                                                                                        \
        MPI_Errhandler made = MPI_ERRHANDLER_NULL;                                                                     \
        int code =                                                                                                     \
            MPI_##kind##_create_errhandler(relay_for(RELAYS_ERROR_HANDLER_WITH_STATE, IN_C, function, state), &made);  \
        *errhandler = handle_out(made);                                                                                \
        return error_out(code);                                                                                        \
    }                                                                                                                  \
    EXPORT(create_for_##kind, MPIX_##kind##_create_errhandler_x)
CREATE_ERRHANDLER(Comm);
CREATE_ERRHANDLER(File);
CREATE_ERRHANDLER(Win);

static void refuse_cxx_callback(void)
{
    die("the program gives a callback through MPICH's C++ bindings (MPI::), which Weft does not serve; use the C call");
}

EXPORT(refuse_cxx_callback, MPII_Keyval_set_proxy);
EXPORT(refuse_cxx_callback, MPII_Op_set_cxx);
EXPORT(refuse_cxx_callback, MPII_Errhandler_set_cxx);

static void refuse_qmpi(void)
{
    die("the program has a tool for MPICH's QMPI, which Weft does not serve; use a PMPI tool");
}

EXPORT(refuse_qmpi, QMPI_Register_tool_name);
EXPORT(refuse_qmpi, QMPI_Register_tool_storage);
EXPORT(refuse_qmpi, QMPI_Register_function);
EXPORT(refuse_qmpi, QMPI_Get_function);
EXPORT(refuse_qmpi, QMPI_Get_tool_storage);
EXPORT(refuse_qmpi, QMPI_Get_calling_address);

MPICH_extensions(DEFINE_REFUSED)
