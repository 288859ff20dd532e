/* Open MPI's own extensions, and those of its insides that its library for C++ needs. */
#include "base/error.h"
#include "bindings/dialect.h"

/* Its OMPI_COMM_TYPE_ values count from 1. Each names a piece of hardware, or else more than a node. */
enum { BY_BOARD = 8, BY_HOST, BY_COMPUTE_UNIT, BY_CLUSTER };
static const char *const pieces[BY_BOARD] = {NULL,      "PU",      "Core",    "L1Cache",
                                             "L2Cache", "L3Cache", "Package", "NUMANode"};

static int split_by_piece(MPI_Comm comm, const char *piece, int key, MPI_Comm *made)
{
    MPI_Info info;
    TRY(PMPI_Info_create(&info));
    PMPI_Info_set(info, "mpi_hw_resource_type", piece);
    int code = MPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_GUIDED, key, info, made);
    PMPI_Info_free(&info);
    TRY(code);

    /* A rank that is not bound within one piece gets no communicator from the standard's type. Here it is alone. */
    return *made == MPI_COMM_NULL ? PMPI_Comm_dup(MPI_COMM_SELF, made) : MPI_SUCCESS;
}

int split_by_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    if (type > 0 && type < BY_BOARD)
        return split_by_piece(comm, pieces[type], key, made);
    if (type == BY_COMPUTE_UNIT || type == BY_CLUSTER)
        return MPI_Comm_split(comm, 0, key, made);
    if (type == BY_BOARD || type == BY_HOST)
        type = MPI_COMM_TYPE_SHARED;
    return MPI_Comm_split_type(comm, type, key, info, made);
}

static int refuse_affinity(void)
{
    return refuse_extension("OMPI_Affinity_str");
}

static int refuse_session_info(void)
{
    return refuse_extension("MPI_Session_set_info");
}

EXPORT(refuse_affinity, OMPI_Affinity_str);
EXPORT_TWINS(refuse_session_info, MPI_Session_set_info);

/* Version 4's mpicxx links every program to libmpi_cxx, which is a layer over the C calls but for callbacks. It writes
 * to the first of these objects, and reads the others only on the way to a refusal. */
EXPORTED alignas(CACHE_LINE) char ompi_mpi_errors_throw_exceptions[KIB], ompi_errcodes_intern[KIB],
    ompi_registered_datareps[KIB];
EXPORTED int ompi_errcode_intern_lastused;

static void refuse_cxx_callback(void)
{
    die("the program gives a callback through Open MPI's C++ bindings (MPI::), which Weft does not serve; use the C "
        "call");
}

EXPORT(refuse_cxx_callback, ompi_attr_create_keyval);
EXPORT(refuse_cxx_callback, ompi_errhandler_create);
EXPORT(refuse_cxx_callback, ompi_errhandler_invoke);
EXPORT(refuse_cxx_callback, ompi_op_set_cxx_callback);
