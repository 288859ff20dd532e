/* The life of a datatype: handles, commit, names and destruction. */
#include "datatype/datatype.h"

#include "base/handle_numbers.h"
#include "base/memory.h"
#include "base/own_state.h"
#include "base/text.h"

#include <string.h>

static COLD int refuse_handle(MPI_Datatype handle)
{
    if (handle == WIDE_REAL)
        return fail(MPI_ERR_TYPE, "MPI_REAL, MPI_COMPLEX and MPI_2REAL stand for reals of 4 bytes, and the program was "
                                  "compiled with a wider default; name the size, as in MPI_REAL8 or MPI_REAL4");
    return fail(MPI_ERR_TYPE, "the handle %p is not a datatype", (void *)handle);
}

int datatype_resolve(MPI_Datatype handle, struct datatype **type)
{
    uintptr_t slot = (uintptr_t)handle - FIRST_PREDEFINED_TYPE;
    if (handle == MPI_DATATYPE_NULL)
        return fail(MPI_ERR_TYPE, "the datatype is MPI_DATATYPE_NULL");
    struct datatype *found = slot < PREDEFINED_TYPE_SLOTS ? &predefined_types[slot] : NULL;
    if (!handle_is_predefined(handle) && (uintptr_t)handle % alignof(struct datatype) == 0)
        found = (struct datatype *)handle;
    if (!found || found->handle != handle)
        return error_never_success(refuse_handle(handle));
    *type = found;
    return MPI_SUCCESS;
}

int datatype_resolve_committed(MPI_Datatype handle, struct datatype **type)
{
    TRY(datatype_resolve(handle, type));
    if (!(*type)->committed)
        return fail(MPI_ERR_TYPE, "the datatype %p is not committed; call MPI_Type_commit first", (void *)handle);
    return MPI_SUCCESS;
}

struct datatype *datatype_new(void)
{
    struct datatype *type = allocate_zeroed(1, sizeof *type);
    type->handle = (MPI_Datatype)type;
    type->alignment = 1;
    pthread_mutex_init(&type->changes, NULL);
    atomic_init(&type->references, 1);
    return type;
}

bool datatype_is_committed(struct datatype *type)
{
    pthread_mutex_lock(&type->changes);
    bool committed = type->committed;
    pthread_mutex_unlock(&type->changes);
    return committed;
}

void datatype_adopt_layout(struct datatype *type, struct layout layout)
{
    pthread_mutex_lock(&type->changes);
    bool first = !type->committed;
    if (first) {
        type->layout = layout;
        type->is_one_run = type->size > 0 && loop_is_one_run(layout_outermost(&layout));
        type->contiguous = type->size == 0 || (type->is_one_run && type->extent == type->size);
        type->committed = true;
    }
    pthread_mutex_unlock(&type->changes);
    if (!first)
        free((void *)layout.loops);
}

static char *name_of(struct datatype *type)
{
    return type->predefined ? own_state(type->name, type->name, sizeof type->name) : type->name;
}

struct attribute_holder datatype_attribute_holder(struct datatype *type)
{
    struct attributes *attributes = &type->attributes;
    if (type->predefined)
        attributes = own_state(attributes, &(struct attributes){0}, sizeof *attributes);
    return (struct attribute_holder){OBJECT_DATATYPE, type->handle, attributes};
}

void datatype_set_name(struct datatype *type, const char *name)
{
    pthread_mutex_lock(&type->changes);
    text_set_name(name_of(type), name);
    pthread_mutex_unlock(&type->changes);
}

void datatype_get_name(struct datatype *type, char name[MPI_MAX_OBJECT_NAME])
{
    pthread_mutex_lock(&type->changes);
    memcpy(name, name_of(type), strlen(name_of(type)) + 1);
    pthread_mutex_unlock(&type->changes);
}

/* Like datatype_release(), but queues the type, so that a deep nest is destroyed without recursion. */
static void release_onto(struct datatype **doomed, struct datatype *type)
{
    /* Each holder's uses come before the last one's destroy. */
    if (!type->predefined && atomic_fetch_sub_explicit(&type->references, 1, memory_order_acq_rel) == 1) {
        type->next = *doomed;
        *doomed = type;
    }
}

static void free_contents(struct contents *contents, struct datatype **doomed)
{
    for (size_t i = 0; i < contents->type_count; i++)
        release_onto(doomed, contents->types[i]);
    for (int kind = 0; kind < NUMBER_KINDS; kind++)
        free(contents->numbers[kind].values);
    free(contents);
}

void datatype_destroy(struct datatype *type)
{
    type->next = NULL;
    while (type) {
        struct datatype *doomed = type->next;
        for (size_t i = 0; i < type->definition.block_count; i++)
            release_onto(&doomed, type->definition.blocks[i].type);
        if (type->contents) {
            handle_forget(&type->number);
            free_contents(type->contents, &doomed);
        }
        free(type->definition.blocks);
        free((void *)type->layout.loops);
        explicit_bzero(&type->handle, sizeof type->handle); /* so that a stale handle is likely to be refused */
        free(type);
        type = doomed;
    }
}
