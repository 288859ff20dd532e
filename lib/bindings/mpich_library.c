/* What the library for MPICH's ABI has besides the calls of the table. */
#include "base/error.h"
#include "bindings/dialect.h"
#include "bindings/sizes.h"
#include "runtime/loader_hook.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

/* A library's code keeps MPICH's class in its low bits, where some programs look. */
enum { CLASS_BITS = 8 };

uint16_t own_handles[LENGTH_OF(own_handles)];
int foreign_handles[PREDEFINED_HANDLES];

static void *open_main_library(void)
{
    if (getauxval(AT_WEFT)) /* a thread rank reaches the one copy of its process by this name */
        return dlopen("libmpi_abi.so.1", RTLD_NOW | RTLD_NOLOAD);
    Dl_info self;
    dladdr(&targets, &self);
    int folder_length = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/../libmpi_abi.so.1", folder_length, self.dli_fname);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        die("cannot load Weft's main library: %s", dlerror());
    return library;
}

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

__attribute__((constructor)) static void load_weft(void)
{
    setenv("WEFT_BSEND_OVERHEAD", "96", false);
    setenv("WEFT_EXTENTS", "mpich", false);
    const char *patience = getenv("MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT");
    if (patience)
        setenv("WEFT_CONNECT_TIMEOUT", patience, false);
    find_targets(open_main_library());
    note_predefined_handles();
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

alignas(CACHE_LINE) __typeof__(mpipriv1_) mpipriv1_;
alignas(CACHE_LINE) __typeof__(mpipriv2_) mpipriv2_;
alignas(CACHE_LINE) __typeof__(mpiprivc_) mpiprivc_;
alignas(CACHE_LINE) int mpifcmb5_, mpifcmb9_, mpifcmba_;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a definition
#define EXPORT_POINTER(name, value) EXPORTED void *exported_##name __asm__(#name) = (value)
EXPORT_POINTER(MPI_UNWEIGHTED, SENTINEL(unweighted));
EXPORT_POINTER(MPI_WEIGHTS_EMPTY, SENTINEL(weights_empty));
EXPORT_POINTER(MPI_F_STATUS_IGNORE, SENTINEL(status_ignore));
EXPORT_POINTER(MPI_F_STATUSES_IGNORE, SENTINEL(statuses_ignore));
EXPORT_POINTER(MPI_F08_STATUS_IGNORE, SENTINEL(status_ignore));
EXPORT_POINTER(MPI_F08_STATUSES_IGNORE, SENTINEL(statuses_ignore));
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

static int copy_status(const foreign_status *from, foreign_status *to)
{
    *to = *from;
    return MPI_SUCCESS;
}

EXPORT_TWINS(copy_status, MPI_Status_c2f);
EXPORT_TWINS(copy_status, MPI_Status_f2c);
EXPORT_TWINS(copy_status, MPI_Status_c2f08);
EXPORT_TWINS(copy_status, MPI_Status_f082c);
EXPORT_TWINS(copy_status, MPI_Status_f2f08);
EXPORT_TWINS(copy_status, MPI_Status_f082f);

static int copy_attribute(int handle UNUSED, int keyval UNUSED, void *state UNUSED, void *old, void **copy, int *flag)
{
    *copy = old;
    *flag = true;
    return MPI_SUCCESS;
}

EXPORT(copy_attribute, MPIR_Dup_fn);

/* The procedures of its module mpi: MPI_SIZEOF for each type, of a scalar and of an array. */
#define SIZE_OF(type, bytes)                                                                                           \
    EXPORT(size_is_##bytes, __mpi_sizeofs_MOD_mpi_sizeof_##type);                                                      \
    EXPORT(size_is_##bytes, __mpi_sizeofs_MOD_mpi_sizeof_##type##v)
SIZE_OF(ch1, 1);
SIZE_OF(cx8, 8);
SIZE_OF(cx16, 16);
SIZE_OF(i1, 1);
SIZE_OF(i2, 2);
SIZE_OF(i4, 4);
SIZE_OF(i8, 8);
SIZE_OF(l4, 4);
SIZE_OF(r4, 4);
SIZE_OF(r8, 8);
/* MPICH 4's names for three of them. */
SIZE_OF(i, 4);
SIZE_OF(r, 4);
SIZE_OF(d, 8);
