/* Error handlers. An object keeps its own in a slot that any thread may read or replace. */
#pragma once

#include "base/attributes.h"

struct errhandler_slot {
    MPI_Errhandler handle;
};

/* Each fills an empty slot and takes a reference. */
void errhandler_slot_init(struct errhandler_slot *slot, MPI_Errhandler handle);
void errhandler_slot_inherit(struct errhandler_slot *slot, const struct errhandler_slot *parent);

/* Drops the reference. Runs no code of the user's. */
void errhandler_slot_clear(struct errhandler_slot *slot);

/* For MPI_X_set_errhandler, which refuses a handler made for another kind of object, and MPI_X_get_errhandler. */
int errhandler_slot_set(struct errhandler_slot *slot, enum object_kind kind, MPI_Errhandler handle);
MPI_Errhandler errhandler_slot_get(const struct errhandler_slot *slot);
