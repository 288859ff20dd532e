/* Datatypes. They belong to the process: any thread may use one, and references are atomic. */
#pragma once

#include "base/attributes.h"
#include "base/error.h"

enum { FIRST_PREDEFINED_TYPE = 0x200, PREDEFINED_TYPE_SLOTS = 0x100 };

struct datatype {
    MPI_Count size; /* bytes of data in one element */
    MPI_Count extent;
    MPI_Count true_lb;
    bool committed;
    bool contiguous; /* any number of elements is one run of bytes, in order, from true_lb */
    bool predefined;
    MPI_Count lb;
    MPI_Count true_extent;
    MPI_Datatype handle;
    struct datatype *basic; /* the one predefined type that it is made of, or NULL if there are several */
    _Atomic long references;
    struct attributes attributes;
    char name[MPI_MAX_OBJECT_NAME];
};

/* Indexed by handle, and usable before MPI_Init. Slots that are no type are zero. */
extern struct datatype predefined_types[PREDEFINED_TYPE_SLOTS];

static inline struct datatype *datatype_predefined(MPI_Datatype handle)
{
    return &predefined_types[(uintptr_t)handle - FIRST_PREDEFINED_TYPE];
}

/* Refuses null and invalid handles. The type need not be committed. */
int datatype_resolve(MPI_Datatype handle, struct datatype **type);

/* Runs no code of the user's, so a lock may be held. */
void datatype_destroy(struct datatype *type);

static inline void datatype_retain(struct datatype *type)
{
    if (!type->predefined) /* relaxed: the caller's own reference keeps it alive */
        atomic_fetch_add_explicit(&type->references, 1, memory_order_relaxed);
}

static inline void datatype_release(struct datatype *type)
{
    /* Each holder's uses come before the last one's destroy. */
    if (!type->predefined && atomic_fetch_sub_explicit(&type->references, 1, memory_order_acq_rel) == 1)
        datatype_destroy(type);
}

/* A committed type as plain bytes, from which another process makes one that packs, unpacks and reduces alike. */
size_t datatype_encoded_bytes(const struct datatype *type);
void datatype_encode(const struct datatype *type, void *encoded);
struct datatype *datatype_decode(const void *encoded, size_t bytes); /* the caller releases it */
