/* Datatypes. They belong to the process: any thread may use one, and references are atomic. */
#pragma once

#include "base/attributes.h"
#include "base/error.h"
#include "base/handle_numbers.h"
#include "datatype/layout.h"
#include "datatype/numbers.h"
#include "datatype/scalar.h"

#include <pthread.h>

enum { FIRST_PREDEFINED_TYPE = 0x200, PREDEFINED_TYPE_SLOTS = 0x100, MAX_DATATYPE_DEPTH = 4096 };

/* `length` elements of `type`, one extent apart. */
struct block {
    MPI_Count displacement;
    MPI_Count length;
    struct datatype *type;
};

/* What every constructor comes down to: a list of blocks, repeated at a stride. It has only blocks that hold data, and
 * owns a reference for each. Of the predefined types, only the pairs have blocks. */
struct definition {
    MPI_Count repeats;
    MPI_Count stride;
    size_t block_count;
    struct block *blocks;
};

struct recorded_numbers {
    size_t length;
    char *values;
};

/* A constructor's arguments; see contents.h. */
struct contents {
    int combiner;
    struct recorded_numbers numbers[NUMBER_KINDS];
    size_t type_count;
    struct datatype *types[]; /* a reference each */
};

struct datatype {
    struct handle_number number;
    MPI_Count size; /* bytes of data in one element */
    MPI_Count extent;
    MPI_Count true_lb;
    bool committed;
    bool contiguous; /* any number of elements is one run of bytes, in order, from true_lb */
    bool is_one_run; /* one element of a derived type is, whatever its extent: as a plane of a larger array */
    bool predefined;
    struct layout layout; /* this, `contiguous` and `is_one_run` are set by commit */
    MPI_Count lb;
    MPI_Count true_extent;
    MPI_Datatype handle;
    struct datatype *basic; /* the one predefined type that it is made of, or NULL if there are several */
    enum scalar scalar;     /* of a predefined type: how its value is represented */
    enum family family;     /* of a predefined type: which operations it allows */
    MPI_Count elements;     /* entries of the type map */
    MPI_Count external_size;
    int alignment;     /* the strictest of its entries */
    int depth;         /* of nested definitions */
    bool fixed_bounds; /* the type map has lower and upper bound markers */
    struct definition definition;
    struct contents *contents; /* the constructor's arguments, if a call of the user's made it */
    struct datatype *next;     /* in the list of Fortran kinds, or of types being destroyed */
    _Atomic long references;
    _Atomic long user_handles; /* each is also a reference */
    pthread_mutex_t changes;   /* guards the step to committed, and the name */
    struct attributes attributes;
    char name[MPI_MAX_OBJECT_NAME];
};

/* Indexed by handle, and usable before MPI_Init. Slots that are no type are zero. */
extern struct datatype predefined_types[PREDEFINED_TYPE_SLOTS];

static inline struct datatype *datatype_predefined(MPI_Datatype handle)
{
    return &predefined_types[(uintptr_t)handle - FIRST_PREDEFINED_TYPE];
}

/* For a number that may be anything. */
static inline struct datatype *datatype_predefined_or_null(MPI_Datatype handle)
{
    uintptr_t slot = (uintptr_t)handle - FIRST_PREDEFINED_TYPE;
    if (slot >= PREDEFINED_TYPE_SLOTS || !predefined_types[slot].committed)
        return NULL;
    return &predefined_types[slot];
}

struct attribute_holder datatype_attribute_holder(struct datatype *type);

static inline int require_count(MPI_Count count)
{
    return count >= 0 ? MPI_SUCCESS : fail(MPI_ERR_COUNT, "the count %lld is negative", (long long)count);
}

/* Refuses null and invalid handles. The type need not be committed. */
int datatype_resolve(MPI_Datatype handle, struct datatype **type);
int datatype_resolve_committed(MPI_Datatype handle, struct datatype **type);

/* Threads may call these at once on one type. */

/* Commits it, and takes over the loops. Of two threads that race for one type, the first wins. */
void datatype_adopt_layout(struct datatype *type, struct layout layout);
bool datatype_is_committed(struct datatype *type);
void datatype_set_name(struct datatype *type, const char *name);
void datatype_get_name(struct datatype *type, char name[MPI_MAX_OBJECT_NAME]);

/* An empty derived type with one reference. */
struct datatype *datatype_new(void);

/* The entries of the type map in the first `bytes` of a stream, or MPI_UNDEFINED if that ends inside one. */
MPI_Count datatype_elements_in(const struct datatype *type, MPI_Count bytes);

/* The reverse. */
int datatype_bytes_of_elements(const struct datatype *type, MPI_Count elements, MPI_Count *bytes);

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

/* The caller releases it. NULL unless the bytes are such a type, whose data has the size and true bounds that it
 * claims. */
struct datatype *datatype_decode(const void *encoded, size_t bytes);
