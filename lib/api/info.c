/* The info calls. They work at any time, before MPI_Init too. */
#include "api/raise.h"
#include "runtime/job.h"

#include <pthread.h>
#include <string.h>

/* The keys of MPI_INFO_ENV that describe the job. */
static void describe_job(struct info *info)
{
    const struct endpoint *rank = thread_world_rank();
    info_set_number(info, "maxprocs", rank ? rank->everyone->size : job_size_at_any_time());
    info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
}

static void complete_environment(void)
{
    struct info *environment;
    if (info_resolve(MPI_INFO_ENV, &environment) == MPI_SUCCESS)
        describe_job(environment);
}

/* Here MPI_INFO_NULL is an error, where a call that takes hints reads it as none. */
static int resolve(MPI_Info handle, struct info **info)
{
    static pthread_once_t environment_completed = PTHREAD_ONCE_INIT;
    if (handle == MPI_INFO_NULL)
        return fail(MPI_ERR_INFO, "the info is MPI_INFO_NULL");
    if (handle == MPI_INFO_ENV)
        pthread_once(&environment_completed, complete_environment);
    return info_resolve(handle, info);
}

static int create(MPI_Info *info)
{
    REQUIRE_POINTER(info);
    *info = info_handle(info_create());
    return MPI_SUCCESS;
}

int PMPI_Info_create(MPI_Info *info)
{
    return ON_SELF(create(info));
}

static int create_env(int argc, char *argv[], MPI_Info *info)
{
    REQUIRE_POINTER(info);
    if (argc < 0)
        return fail(MPI_ERR_ARG, "argc is %d, and must not be negative", argc);
    struct info *made = info_create();
    info_describe_program(made, argc, argv);
    describe_job(made);
    *info = info_handle(made);
    return MPI_SUCCESS;
}

int PMPI_Info_create_env(int argc, char *argv[], MPI_Info *info)
{
    return ON_SELF(create_env(argc, argv, info));
}

static int duplicate(MPI_Info handle, MPI_Info *newinfo)
{
    struct info *info;
    TRY(resolve(handle, &info));
    REQUIRE_POINTER(newinfo);
    *newinfo = info_handle(info_duplicate(info));
    return MPI_SUCCESS;
}

int PMPI_Info_dup(MPI_Info info, MPI_Info *newinfo)
{
    return ON_SELF(duplicate(info, newinfo));
}

static int free_handle(MPI_Info *info)
{
    REQUIRE_POINTER(info);
    if (*info == MPI_INFO_ENV)
        return fail(MPI_ERR_INFO, "MPI_INFO_ENV is predefined and cannot be freed");
    struct info *found;
    TRY(resolve(*info, &found));
    info_free(found);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

int PMPI_Info_free(MPI_Info *info)
{
    return ON_SELF(free_handle(info));
}

static int set_value(MPI_Info handle, const char *key, const char *value)
{
    struct info *info;
    TRY(resolve(handle, &info));
    return info_set(info, key, value);
}

int PMPI_Info_set(MPI_Info info, const char *key, const char *value)
{
    return ON_SELF(set_value(info, key, value));
}

static int delete_key(MPI_Info handle, const char *key)
{
    struct info *info;
    TRY(resolve(handle, &info));
    return info_delete(info, key);
}

int PMPI_Info_delete(MPI_Info info, const char *key)
{
    return ON_SELF(delete_key(info, key));
}

/* If the key is there, gives its value's length and as much of it as fits in `capacity` bytes with the final NUL. */
static int read_value(MPI_Info handle, const char *key, size_t capacity, char *value, int *length, int *flag)
{
    struct info *info;
    TRY(resolve(handle, &info));
    TRY(info_check_key(key));
    REQUIRE_POINTER(flag);
    if (capacity > 0)
        REQUIRE_POINTER(value);
    char whole[MPI_MAX_INFO_VAL + 1];
    *flag = info_get(info, key, whole);
    if (!*flag)
        return MPI_SUCCESS;
    *length = (int)strlen(whole);
    if (capacity > 0) {
        size_t kept = min_size(strlen(whole), capacity - 1);
        memcpy(value, whole, kept);
        value[kept] = '\0';
    }
    return MPI_SUCCESS;
}

static int get_string(MPI_Info info, const char *key, int *buflen, char *value, int *flag)
{
    REQUIRE_POINTER(buflen);
    if (*buflen < 0)
        return fail(MPI_ERR_ARG, "buflen is %d, and must not be negative", *buflen);
    int length = 0;
    TRY(read_value(info, key, (size_t)*buflen, value, &length, flag));
    if (*flag)
        *buflen = length + 1;
    return MPI_SUCCESS;
}

int PMPI_Info_get_string(MPI_Info info, const char *key, int *buflen, char *value, int *flag)
{
    return ON_SELF(get_string(info, key, buflen, value, flag));
}

static int get_value(MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    if (valuelen < 0)
        return fail(MPI_ERR_ARG, "valuelen is %d, and must not be negative", valuelen);
    int length;
    return read_value(info, key, (size_t)valuelen + 1, value, &length, flag);
}

int PMPI_Info_get(MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    return ON_SELF(get_value(info, key, valuelen, value, flag));
}

static int get_length(MPI_Info info, const char *key, int *valuelen, int *flag)
{
    REQUIRE_POINTER(valuelen);
    return read_value(info, key, 0, NULL, valuelen, flag);
}

int PMPI_Info_get_valuelen(MPI_Info info, const char *key, int *valuelen, int *flag)
{
    return ON_SELF(get_length(info, key, valuelen, flag));
}

static int count_keys(MPI_Info handle, int *nkeys)
{
    struct info *info;
    TRY(resolve(handle, &info));
    REQUIRE_POINTER(nkeys);
    *nkeys = info_key_count(info);
    return MPI_SUCCESS;
}

int PMPI_Info_get_nkeys(MPI_Info info, int *nkeys)
{
    return ON_SELF(count_keys(info, nkeys));
}

static int get_key(MPI_Info handle, int n, char *key)
{
    struct info *info;
    TRY(resolve(handle, &info));
    REQUIRE_POINTER(key);
    return info_nth_key(info, n, key);
}

int PMPI_Info_get_nthkey(MPI_Info info, int n, char *key)
{
    return ON_SELF(get_key(info, n, key));
}
