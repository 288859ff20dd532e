/* Commit and free, what a datatype says about itself, and addresses. */
#include "api/counts.h"
#include "datatype/commit.h"
#include "datatype/contents.h"

#include <stdio.h>
#include <string.h>

static_assert(_Generic((MPI_Aint)0, MPI_Count : true, default : false), "one function serves both forms of a call");

static int commit(const MPI_Datatype *datatype)
{
    struct datatype *type;
    REQUIRE_POINTER(datatype);
    TRY(datatype_resolve(*datatype, &type));
    datatype_commit(type);
    return MPI_SUCCESS;
}

int PMPI_Type_commit(MPI_Datatype *datatype)
{
    return ON_SELF(commit(datatype));
}

static int free_type(MPI_Datatype *datatype)
{
    struct datatype *type;
    REQUIRE_POINTER(datatype);
    TRY(datatype_resolve(*datatype, &type));
    TRY(datatype_take_back(type));
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

int PMPI_Type_free(MPI_Datatype *datatype)
{
    return ON_SELF(free_type(datatype));
}

static int get_size(MPI_Datatype datatype, struct count_result size)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    return give_count(size, "size", type->size);
}

int PMPI_Type_size(MPI_Datatype datatype, int *size)
{
    return ON_SELF(get_size(datatype, AS_INT(size)));
}

int PMPI_Type_size_c(MPI_Datatype datatype, MPI_Count *size)
{
    return ON_SELF(get_size(datatype, AS_COUNT(size)));
}

int PMPI_Type_size_x(MPI_Datatype datatype, MPI_Count *size)
{
    return ON_SELF(get_size(datatype, AS_COUNT(size)));
}

static int get_extent(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    REQUIRE_POINTER(lb);
    REQUIRE_POINTER(extent);
    *lb = type->lb;
    *extent = type->extent;
    return MPI_SUCCESS;
}

int PMPI_Type_get_extent(MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent)
{
    return ON_SELF(get_extent(datatype, lb, extent));
}

int PMPI_Type_get_extent_c(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    return ON_SELF(get_extent(datatype, lb, extent));
}

int PMPI_Type_get_extent_x(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    return ON_SELF(get_extent(datatype, lb, extent));
}

static int get_true_extent(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    REQUIRE_POINTER(true_lb);
    REQUIRE_POINTER(true_extent);
    *true_lb = type->true_lb;
    *true_extent = type->true_extent;
    return MPI_SUCCESS;
}

int PMPI_Type_get_true_extent(MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent)
{
    return ON_SELF(get_true_extent(datatype, true_lb, true_extent));
}

int PMPI_Type_get_true_extent_c(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    return ON_SELF(get_true_extent(datatype, true_lb, true_extent));
}

int PMPI_Type_get_true_extent_x(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    return ON_SELF(get_true_extent(datatype, true_lb, true_extent));
}

static int set_name(MPI_Datatype datatype, const char *type_name)
{
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    REQUIRE_POINTER(type_name);
    datatype_set_name(type, type_name);
    return MPI_SUCCESS;
}

int PMPI_Type_set_name(MPI_Datatype datatype, const char *type_name)
{
    return ON_SELF(set_name(datatype, type_name));
}

static int get_name(MPI_Datatype datatype, char *type_name, int *resultlen)
{
    struct datatype *type;
    REQUIRE_POINTER(type_name);
    REQUIRE_POINTER(resultlen);
    if (datatype == MPI_DATATYPE_NULL) { /* the one call that takes it */
        *resultlen = snprintf(type_name, MPI_MAX_OBJECT_NAME, "MPI_DATATYPE_NULL");
        return MPI_SUCCESS;
    }
    TRY(datatype_resolve(datatype, &type));
    datatype_get_name(type, type_name);
    *resultlen = (int)strlen(type_name);
    return MPI_SUCCESS;
}

int PMPI_Type_get_name(MPI_Datatype datatype, char *type_name, int *resultlen)
{
    return ON_SELF(get_name(datatype, type_name, resultlen));
}

static int match_size(int typeclass, int size, MPI_Datatype *datatype)
{
    static const struct {
        int typeclass;
        const char *sizes;
        MPI_Datatype types[6];
    } classes[] = {
        {MPI_TYPECLASS_INTEGER,
         "1, 2, 4, 8 and 16",
         {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16}},
        {MPI_TYPECLASS_REAL, "2, 4, 8 and 16", {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16}},
        {MPI_TYPECLASS_COMPLEX, "4, 8, 16 and 32", {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}},
    };
    REQUIRE_POINTER(datatype);
    for (size_t i = 0; i < LENGTH_OF(classes); i++) {
        if (classes[i].typeclass != typeclass)
            continue;
        for (const MPI_Datatype *type = classes[i].types; *type; type++) {
            if (datatype_predefined(*type)->size == size) {
                *datatype = *type;
                return MPI_SUCCESS;
            }
        }
        return fail(MPI_ERR_ARG, "no type of this class has %d bytes; the sizes are %s", size, classes[i].sizes);
    }
    return fail(MPI_ERR_ARG, "the type class %d is not MPI_TYPECLASS_INTEGER, _REAL or _COMPLEX", typeclass);
}

int PMPI_Type_match_size(int typeclass, int size, MPI_Datatype *datatype)
{
    return ON_SELF(match_size(typeclass, size, datatype));
}

/* Only the named pairs exist. For any other, the standard's answer is MPI_DATATYPE_NULL. */
static int get_value_index(MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type)
{
    struct datatype *value, *index;
    TRY(datatype_resolve(value_type, &value));
    TRY(datatype_resolve(index_type, &index));
    REQUIRE_POINTER(pair_type);
    *pair_type = MPI_DATATYPE_NULL;
    for (const struct datatype *pair = predefined_types; pair < predefined_types + PREDEFINED_TYPE_SLOTS; pair++)
        if (pair->family == FAMILY_PAIR && pair->definition.blocks[0].type == value &&
            pair->definition.blocks[1].type == index && pair->handle != PAIR_OF_INTEGER8)
            *pair_type = pair->handle;
    return MPI_SUCCESS;
}

int PMPI_Type_get_value_index(MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type)
{
    return ON_SELF(get_value_index(value_type, index_type, pair_type));
}

static int get_address(const void *location, MPI_Aint *address)
{
    REQUIRE_POINTER(address);
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

int PMPI_Get_address(const void *location, MPI_Aint *address)
{
    return ON_SELF(get_address(location, address));
}

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
