/* Keyvals of all three kinds, and the attributes of communicators and datatypes. Those of windows are with windows. */
#include "api/raise.h"
#include "base/error_codes.h"
#include "datatype/datatype.h"
#include "runtime/job.h"

#include <limits.h>
#include <string.h>

static int create_keyval(enum object_kind kind, any_function *copy, any_function *discard, int *keyval, void *state)
{
    return keyval_create(kind, (struct keyval_callbacks){copy, discard, state}, keyval);
}

int PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                            MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval, void *extra_state)
{
    return ON_SELF(create_keyval(OBJECT_COMM, (any_function *)comm_copy_attr_fn, (any_function *)comm_delete_attr_fn,
                                 comm_keyval, extra_state));
}

int PMPI_Keyval_create(MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval, void *extra_state)
{
    return ON_SELF(create_keyval(OBJECT_COMM, (any_function *)copy_fn, (any_function *)delete_fn, keyval, extra_state));
}

int PMPI_Type_create_keyval(MPI_Type_copy_attr_function *type_copy_attr_fn,
                            MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval, void *extra_state)
{
    return ON_SELF(create_keyval(OBJECT_DATATYPE, (any_function *)type_copy_attr_fn,
                                 (any_function *)type_delete_attr_fn, type_keyval, extra_state));
}

int PMPI_Win_create_keyval(MPI_Win_copy_attr_function *win_copy_attr_fn,
                           MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval, void *extra_state)
{
    return ON_SELF(create_keyval(OBJECT_WIN, (any_function *)win_copy_attr_fn, (any_function *)win_delete_attr_fn,
                                 win_keyval, extra_state));
}

int PMPI_Comm_free_keyval(int *comm_keyval)
{
    return ON_SELF(keyval_free(OBJECT_COMM, comm_keyval));
}

int PMPI_Keyval_free(int *keyval)
{
    return ON_SELF(keyval_free(OBJECT_COMM, keyval));
}

int PMPI_Type_free_keyval(int *type_keyval)
{
    return ON_SELF(keyval_free(OBJECT_DATATYPE, type_keyval));
}

int PMPI_Win_free_keyval(int *win_keyval)
{
    return ON_SELF(keyval_free(OBJECT_WIN, win_keyval));
}

static int set_on_comm(MPI_Comm handle, int keyval, void *value)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return attribute_set(comm_attribute_holder(comm), keyval, value);
}

int PMPI_Comm_set_attr(MPI_Comm comm, int comm_keyval, void *attribute_val)
{
    return ON_COMM(comm, set_on_comm(comm, comm_keyval, attribute_val));
}

int PMPI_Attr_put(MPI_Comm comm, int keyval, void *attribute_val)
{
    return ON_COMM(comm, set_on_comm(comm, keyval, attribute_val));
}

/* NULL if it is not set. The standard puts these on MPI_COMM_WORLD. Here every communicator has them, because a library
 * asks the one that it takes for its world, and that may be one of threads. */
static const int *predefined_attribute(const struct comm *comm, int keyval)
{
    static const int largest_tag = INT_MAX, every_rank = MPI_ANY_SOURCE, no_rank = MPI_PROC_NULL, yes = 1, no = 0;
    switch (keyval) {
    case MPI_TAG_UB:
        return &largest_tag;
    case MPI_IO:
        return &every_rank;
    case MPI_HOST:
        return &no_rank;
    case MPI_WTIME_IS_GLOBAL: /* a machine has one clock */
        return job.host_size == job.size ? &yes : &no;
    case MPIX_FT:
        return job.survives ? &yes : &no;
    case MPI_APPNUM:
        return &job.application;
    case MPI_LASTUSEDCODE:
        return last_used_error_class();
    default: /* the launcher counts processes, and a universe smaller than the communicator would make no sense */
        if (thread_world_rank() && thread_world_rank()->everyone->size > job.universe_size)
            return &thread_world_rank()->everyone->size;
        return job.universe_size >= comm->core.size ? &job.universe_size : NULL;
    }
}

static int get_on_comm(MPI_Comm handle, int keyval, void *attribute_val, int *flag)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    if (keyval < MPI_TAG_UB || keyval > MPIX_FT)
        return attribute_get(comm_attribute_holder(comm), keyval, attribute_val, flag);
    REQUIRE_POINTER(attribute_val);
    REQUIRE_POINTER(flag);
    const int *value = predefined_attribute(comm, keyval);
    *flag = value != NULL;
    if (value)
        memcpy(attribute_val, &value, sizeof value);
    return MPI_SUCCESS;
}

int PMPI_Comm_get_attr(MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag)
{
    return ON_COMM(comm, get_on_comm(comm, comm_keyval, attribute_val, flag));
}

int PMPI_Attr_get(MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return ON_COMM(comm, get_on_comm(comm, keyval, attribute_val, flag));
}

static int delete_on_comm(MPI_Comm handle, int keyval)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return attribute_delete(comm_attribute_holder(comm), keyval);
}

int PMPI_Comm_delete_attr(MPI_Comm comm, int comm_keyval)
{
    return ON_COMM(comm, delete_on_comm(comm, comm_keyval));
}

int PMPI_Attr_delete(MPI_Comm comm, int keyval)
{
    return ON_COMM(comm, delete_on_comm(comm, keyval));
}

static int set_on_type(MPI_Datatype datatype, int keyval, void *value)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    return attribute_set(datatype_attribute_holder(type), keyval, value);
}

int PMPI_Type_set_attr(MPI_Datatype datatype, int type_keyval, void *attribute_val)
{
    return ON_SELF(set_on_type(datatype, type_keyval, attribute_val));
}

static int get_on_type(MPI_Datatype datatype, int keyval, void *attribute_val, int *flag)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    return attribute_get(datatype_attribute_holder(type), keyval, attribute_val, flag);
}

int PMPI_Type_get_attr(MPI_Datatype datatype, int type_keyval, void *attribute_val, int *flag)
{
    return ON_SELF(get_on_type(datatype, type_keyval, attribute_val, flag));
}

static int delete_on_type(MPI_Datatype datatype, int keyval)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    return attribute_delete(datatype_attribute_holder(type), keyval);
}

int PMPI_Type_delete_attr(MPI_Datatype datatype, int type_keyval)
{
    return ON_SELF(delete_on_type(datatype, type_keyval));
}
