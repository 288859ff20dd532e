/* The user's side of a derived type: the arguments that made it, and the handles that name it. */
#include "datatype/contents.h"

#include "base/memory.h"

#include <string.h>

void contents_begin(struct datatype *type, int combiner, size_t type_count, const MPI_Datatype types[])
{
    struct contents *contents = allocate_zeroed(1, sizeof *contents + type_count * sizeof contents->types[0]);
    contents->combiner = combiner;
    contents->type_count = type_count;
    for (size_t i = 0; i < type_count; i++) {
        contents->types[i] = handle_is_predefined(types[i]) ? datatype_predefined(types[i]) : (void *)types[i];
        datatype_retain(contents->types[i]);
    }
    type->contents = contents;
    atomic_init(&type->user_handles, 1);
}

void contents_add(struct datatype *type, struct numbers numbers, MPI_Count length)
{
    if (length == 0)
        return;
    struct recorded_numbers *recorded = &type->contents->numbers[numbers.kind];
    size_t size = number_size(numbers.kind);
    recorded->values = reallocate(recorded->values, recorded->length + (size_t)length, size);
    memcpy(recorded->values + recorded->length * size, numbers.values, (size_t)length * size);
    recorded->length += (size_t)length;
}

bool datatype_is_permanent(const struct datatype *type)
{
    int combiner = type->predefined ? MPI_COMBINER_NAMED : type->contents->combiner;
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

MPI_Datatype datatype_hand_out(struct datatype *type)
{
    if (!datatype_is_permanent(type)) {
        datatype_retain(type);
        atomic_fetch_add_explicit(&type->user_handles, 1, memory_order_relaxed); /* publishes nothing */
    }
    return type->handle;
}

int datatype_take_back(struct datatype *type)
{
    if (datatype_is_permanent(type)) {
        char name[MPI_MAX_OBJECT_NAME];
        datatype_get_name(type, name);
        return fail(MPI_ERR_TYPE, "%s is predefined and cannot be freed", *name ? name : "the datatype");
    }
    /* Each holder's changes to the attributes come before the last one deletes them. */
    long handles = atomic_fetch_sub_explicit(&type->user_handles, 1, memory_order_acq_rel);
    int code = MPI_SUCCESS;
    if (handles == 1)
        code = attributes_delete_all(datatype_attribute_holder(type));
    else if (handles < 1)
        code = fail(MPI_ERR_TYPE, "the datatype %p has been freed already", (void *)type->handle);
    if (code == MPI_SUCCESS)
        datatype_release(type);
    else
        atomic_fetch_add_explicit(&type->user_handles, 1, memory_order_relaxed); /* only undoes the step above */
    return code;
}
