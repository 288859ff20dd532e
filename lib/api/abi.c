/* Queries about the ABI, and what a Fortran binding built on top of it says about its compiler. The Fortran datatypes
 * have fixed sizes and logical reductions take zero as false, so a compiler that differs is refused. */
#include "api/raise.h"
#include "base/own_state.h"
#include "datatype/datatype.h"

#include <pthread.h>
#include <string.h>

enum { LARGEST_LOGICAL = 16 };

struct booleans {
    bool is_set;
    char true_value[LARGEST_LOGICAL];
};

static pthread_mutex_t fortran_lock = PTHREAD_MUTEX_INITIALIZER;

struct fortran_facts {
    struct info *info;
    struct booleans booleans[LARGEST_LOGICAL + 1]; /* by size */
};

static struct fortran_facts *fortran_facts(void)
{
    static struct fortran_facts of_process;
    return own_state(&of_process, &of_process, sizeof of_process);
}

static int get_version(int *abi_major, int *abi_minor)
{
    REQUIRE_POINTER(abi_major);
    REQUIRE_POINTER(abi_minor);
    *abi_major = MPI_ABI_VERSION;
    *abi_minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

int PMPI_Abi_get_version(int *abi_major, int *abi_minor)
{
    return ON_SELF(get_version(abi_major, abi_minor));
}

static int get_info(MPI_Info *info)
{
    REQUIRE_POINTER(info);
    struct info *sizes = info_create();
    info_set_number(sizes, "mpi_aint_size", sizeof(MPI_Aint));
    info_set_number(sizes, "mpi_count_size", sizeof(MPI_Count));
    info_set_number(sizes, "mpi_offset_size", sizeof(MPI_Offset));
    *info = info_handle(sizes);
    return MPI_SUCCESS;
}

int PMPI_Abi_get_info(MPI_Info *info)
{
    return ON_SELF(get_info(info));
}

static int check_size(const struct info *info, const char *key, MPI_Datatype datatype)
{
    size_t ours = (size_t)datatype_predefined(datatype)->size;
    size_t theirs = ours;
    TRY(info_get_size(info, key, &theirs));
    if (theirs != ours)
        return fail(MPI_ERR_ABI, "%s is %zu, but only %zu is supported; use the compiler's default kinds", key, theirs,
                    ours);
    return MPI_SUCCESS;
}

static int set_fortran_info(MPI_Info handle)
{
    struct info *info;
    TRY(info_resolve(handle, &info));
    if (!info)
        return fail(MPI_ERR_INFO, "the info is MPI_INFO_NULL");
    TRY(check_size(info, "mpi_logical_size", MPI_LOGICAL));
    TRY(check_size(info, "mpi_integer_size", MPI_INTEGER));
    TRY(check_size(info, "mpi_real_size", MPI_REAL));
    TRY(check_size(info, "mpi_double_precision_size", MPI_DOUBLE_PRECISION));
    pthread_mutex_lock(&fortran_lock);
    bool first = !fortran_facts()->info;
    if (first)
        fortran_facts()->info = info_duplicate(info);
    pthread_mutex_unlock(&fortran_lock);
    return first ? MPI_SUCCESS : fail(MPI_ERR_ABI, "the Fortran info is already set, and can be set only once");
}

int PMPI_Abi_set_fortran_info(MPI_Info info)
{
    return ON_SELF(set_fortran_info(info));
}

static int get_fortran_info(MPI_Info *info)
{
    REQUIRE_POINTER(info);
    pthread_mutex_lock(&fortran_lock);
    *info = fortran_facts()->info ? info_handle(info_duplicate(fortran_facts()->info)) : MPI_INFO_NULL;
    pthread_mutex_unlock(&fortran_lock);
    return MPI_SUCCESS;
}

int PMPI_Abi_get_fortran_info(MPI_Info *info)
{
    return ON_SELF(get_fortran_info(info));
}

static int check_booleans(int logical_size, const void *logical_true, const void *logical_false)
{
    if (logical_size < 1 || logical_size > LARGEST_LOGICAL || (logical_size & (logical_size - 1)))
        return fail(MPI_ERR_ARG, "logical_size is %d; it accepts 1, 2, 4, 8 or 16", logical_size);
    REQUIRE_POINTER(logical_true);
    REQUIRE_POINTER(logical_false);
    return MPI_SUCCESS;
}

static int set_booleans(int logical_size, const void *logical_true, const void *logical_false)
{
    static const char zero[LARGEST_LOGICAL];
    TRY(check_booleans(logical_size, logical_true, logical_false));
    size_t bytes = (size_t)logical_size;
    if (memcmp(logical_false, zero, bytes) != 0 || memcmp(logical_true, zero, bytes) == 0)
        return fail(MPI_ERR_ABI, ".FALSE. must be zero, and .TRUE. must not");
    struct booleans *booleans = &fortran_facts()->booleans[logical_size];
    pthread_mutex_lock(&fortran_lock);
    bool first = !booleans->is_set;
    if (first)
        memcpy(booleans->true_value, logical_true, bytes);
    booleans->is_set = true;
    pthread_mutex_unlock(&fortran_lock);
    return first ? MPI_SUCCESS : fail(MPI_ERR_ABI, "the booleans of size %d are already set", logical_size);
}

int PMPI_Abi_set_fortran_booleans(int logical_size, void *logical_true, void *logical_false)
{
    return ON_SELF(set_booleans(logical_size, logical_true, logical_false));
}

static int get_booleans(int logical_size, void *logical_true, void *logical_false, int *is_set)
{
    TRY(check_booleans(logical_size, logical_true, logical_false));
    REQUIRE_POINTER(is_set);
    pthread_mutex_lock(&fortran_lock);
    struct booleans booleans = fortran_facts()->booleans[logical_size];
    pthread_mutex_unlock(&fortran_lock);
    *is_set = booleans.is_set;
    if (booleans.is_set) {
        memcpy(logical_true, booleans.true_value, (size_t)logical_size);
        memset(logical_false, 0, (size_t)logical_size);
    }
    return MPI_SUCCESS;
}

int PMPI_Abi_get_fortran_booleans(int logical_size, void *logical_true, void *logical_false, int *is_set)
{
    return ON_SELF(get_booleans(logical_size, logical_true, logical_false, is_set));
}
