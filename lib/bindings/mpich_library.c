/* What the library for MPICH's ABI has besides the calls of the table. */
#include "base/error.h"
#include "base/settings.h"
#include "bindings/dialect.h"

#include <stdlib.h>

/* A library's code keeps MPICH's class in its low bits, where some programs look. */
enum { CLASS_BITS = 8 };

uint16_t own_handles[LENGTH_OF(own_handles)];

/* A null request comes after a null message, with which it shares its number. */
static void note_predefined_handles(void)
{
#define HANDLE(own, foreign) {own, foreign},
    static const struct {
        void *own;
        unsigned foreign;
    } handles[] = {MPICH_handles(HANDLE)};
    for (size_t i = 0; i < LENGTH_OF(handles); i++) {
        own_handles[place_of_handle(handles[i].foreign)] = (uint16_t)(uintptr_t)handles[i].own;
        foreign_handles[(uintptr_t)handles[i].own] = (int)handles[i].foreign;
    }
}

void prepare_dialect(void)
{
    prefer_setting("WEFT_BSEND_OVERHEAD", MPICH_BSEND_OVERHEAD);
    prefer_setting("WEFT_EXTENTS", EXTENTS_MPICH);
    const char *patience = getenv("MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT");
    if (patience)
        prefer_setting("WEFT_CONNECT_TIMEOUT", (int)strtol(patience, NULL, 10));
    note_predefined_handles();
}

int get_library_version(char *version, int *length)
{
    return describe_library("MPICH Version:\t5.0\nThat is the ABI; the library is ", MPI_MAX_LIBRARY_VERSION_STRING,
                            version, length);
}

/* A loader that got a version here would go on with the standard ABI's handles. */
int deny_standard_abi(int *major, int *minor)
{
    TRY(MPI_Abi_get_version(major, minor));
    *major = *minor = -1;
    return MPI_SUCCESS;
}

DEFINE_ENUMERATION(error_class)

/* In both libraries a code with a message is a serial number above its class, for which Weft takes fewer bits. */
int failure_in(int code)
{
    if (code >= MPICH_FIRST_USER_ERROR)
        return code - MPICH_FIRST_USER_ERROR + MPI_ERR_LASTCODE + 1;
    int serial = code >> CLASS_BITS;
    if (serial < FIRST_LOW_SERIAL || serial > LAST_HIGH_SERIAL)
        return error_class_in(code);
    return serial << ERROR_CLASS_BITS | error_class_in(code % (1 << CLASS_BITS));
}

int failure_out(int code)
{
    int error_class;
    if (code > MPI_ERR_LASTCODE && code >> ERROR_CLASS_BITS < FIRST_HIGH_SERIAL)
        return code - MPI_ERR_LASTCODE - 1 + MPICH_FIRST_USER_ERROR;
    if (code <= MPI_T_ERR_PVAR_NO_ATOMIC || code == MPI_ERR_LASTCODE ||
        PMPI_Error_class(code, &error_class) != MPI_SUCCESS)
        return error_class_out(code);
    return code >> ERROR_CLASS_BITS << CLASS_BITS | error_class_out(error_class);
}

EXPORT_POINTER(MPI_UNWEIGHTED, &OLDER_unweighted);
EXPORT_POINTER(MPI_WEIGHTS_EMPTY, &OLDER_weights_empty);
EXPORT_POINTER(MPI_F_STATUS_IGNORE, &OLDER_status_ignore);
EXPORT_POINTER(MPI_F_STATUSES_IGNORE, &OLDER_statuses_ignore);
EXPORT_POINTER(MPI_F08_STATUS_IGNORE, F08_SENTINEL(status_ignore));
EXPORT_POINTER(MPI_F08_STATUSES_IGNORE, F08_SENTINEL(statuses_ignore));
EXPORT_POINTER(MPI_T_PVAR_ALL_HANDLES, MPI_T_PVAR_ALL_HANDLES);

/* A handle is the same number in C, in Fortran and as an integer. */
static intptr_t same_handle(int handle)
{
    return handle;
}

#define EXPORT_CONVERSIONS(kind)                                                                                       \
    EXPORT_TWINS(same_handle, MPI_##kind##_c2f);                                                                       \
    EXPORT_TWINS(same_handle, MPI_##kind##_f2c);                                                                       \
    EXPORT(same_handle, MPI_##kind##_toint);                                                                           \
    EXPORT(same_handle, PMPI_##kind##_toint);                                                                          \
    EXPORT(same_handle, MPI_##kind##_fromint);                                                                         \
    EXPORT(same_handle, PMPI_##kind##_fromint)
EXPORT_CONVERSIONS(Comm);
EXPORT_CONVERSIONS(Errhandler);
EXPORT_CONVERSIONS(File);
EXPORT_CONVERSIONS(Group);
EXPORT_CONVERSIONS(Info);
EXPORT_CONVERSIONS(Message);
EXPORT_CONVERSIONS(Op);
EXPORT_CONVERSIONS(Request);
EXPORT_CONVERSIONS(Session);
EXPORT_CONVERSIONS(Type);
EXPORT_CONVERSIONS(Win);

static int copy_attribute(int handle UNUSED, int keyval UNUSED, void *state UNUSED, void *old, void **copy, int *flag)
{
    *copy = old;
    *flag = true;
    return MPI_SUCCESS;
}

EXPORT(copy_attribute, MPIR_Dup_fn);
