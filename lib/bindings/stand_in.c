#include "base/error.h"
#include "bindings/dialect.h"
#include "runtime/loader_hook.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

_Atomic bool has_main_library;
int foreign_handles[PREDEFINED_HANDLES];

static void *open_main_library(void)
{
    if (getauxval(AT_WEFT)) /* a thread rank reaches the one copy of its process by this name */
        return dlopen("libmpi_abi.so.1", RTLD_NOW | RTLD_NOLOAD);
    Dl_info self;
    char own_path[PATH_MAX], path[PATH_MAX + sizeof "/../libmpi_abi.so.1"];
    dladdr(&targets, &self);
    if (!realpath(self.dli_fname, own_path))
        die("cannot find %s again, and Weft's main library beside it", self.dli_fname);
    *strrchr(own_path, '/') = '\0';
    snprintf(path, sizeof path, "%s/../libmpi_abi.so.1", own_path);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void load_once(void)
{
    void *library = open_main_library();
    if (!library)
        die("cannot load Weft's main library: %s", dlerror());
    find_targets(library);
    prepare_dialect();
    atomic_store_explicit(&has_main_library, true, memory_order_release);
}

void load_main_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
}

/* Not through the environment, which the host of thread ranks has read by now. MPI_Init reports any bad setting. */
void prefer_setting(const char *name, int value)
{
    int provided, index, count;
    MPI_T_cvar_handle handle;
    if (getenv(name) || PMPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided) != MPI_SUCCESS)
        return;
    PMPI_T_cvar_get_index(name, &index);
    PMPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    PMPI_T_cvar_write(handle, &value);
    PMPI_T_cvar_handle_free(&handle);
    PMPI_T_finalize();
}

int describe_library(const char *heading, size_t room, char *version, int *length)
{
    char own[MPI_MAX_LIBRARY_VERSION_STRING];
    TRY(MPI_Get_library_version(version ? own : NULL, length));
    char *text = mempcpy(version, heading, strlen(heading));
    *(char *)mempcpy(text, own, strnlen(own, room - strlen(heading) - 1)) = '\0';
    *length = (int)strlen(version);
    return MPI_SUCCESS;
}

int refuse_extension(const char *name)
{
    require_main_library();
    warning("%s is an extension of the MPI that the program was built for, and Weft does not serve it", name);
    return error_out(MPI_ERR_UNSUPPORTED_OPERATION);
}

/* Programs ask these before they pass a GPU's memory. */
static int answer_no(void)
{
    return false;
}

static int deny_gpus(int kind UNUSED, int *is_supported)
{
    *is_supported = false;
    return MPI_SUCCESS;
}

EXPORT_TWINS(answer_no, MPIX_Query_cuda_support);
EXPORT_TWINS(answer_no, MPIX_Query_hip_support);
EXPORT_TWINS(answer_no, MPIX_Query_rocm_support);
EXPORT_TWINS(answer_no, MPIX_Query_ze_support);
EXPORT_TWINS(deny_gpus, MPIX_GPU_query_support);

/* A status is the same in C and in Fortran. */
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
