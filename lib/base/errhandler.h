/* Error handlers. An object keeps its own in a slot that any thread may read or replace. */
#pragma once

#include "base/attributes.h"

struct errhandler_slot {
    MPI_Errhandler handle;
    bool chosen; /* the program has set it, here or in the slot that this one inherited from */
};

/* Each fills an empty slot and takes a reference. */
void errhandler_slot_init(struct errhandler_slot *slot, MPI_Errhandler handle);
void errhandler_slot_inherit(struct errhandler_slot *slot, const struct errhandler_slot *parent);

/* Drops the reference. Runs no code of the user's. */
void errhandler_slot_clear(struct errhandler_slot *slot);

/* For MPI_X_set_errhandler, which refuses a handler made for another kind of object, and MPI_X_get_errhandler. */
int errhandler_slot_set(struct errhandler_slot *slot, enum object_kind kind, MPI_Errhandler handle);
MPI_Errhandler errhandler_slot_get(const struct errhandler_slot *slot);
bool errhandler_slot_is_chosen(const struct errhandler_slot *slot);
bool errhandler_slot_is_fatal(const struct errhandler_slot *slot);

/* Refuses a null or invalid handler, and one made for another kind of object. */
int errhandler_check(MPI_Errhandler handle, enum object_kind kind);

int errhandler_create(enum object_kind kind, any_function *function, MPI_Errhandler *handle);

/* Drops the reference that create or errhandler_slot_get() gave, and sets *handle to MPI_ERRHANDLER_NULL. */
int errhandler_free(MPI_Errhandler *handle);

/* Runs the slot's handler on `object`, with no lock held; the user's may change *code. Returns false, having done
 * nothing, if the handler is one that ends the job. api/raise.h has the calls that do the rest. */
bool errhandler_slot_run(const struct errhandler_slot *slot, void *object, int *code);
