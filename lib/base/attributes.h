/* Attributes cached on communicators, datatypes and windows, and the keyvals that name them.
 * These calls run the user's callbacks, so no lock may be held around them. Safe to use from any thread. */
#pragma once

#include "base/abi.h"

enum object_kind { OBJECT_COMM, OBJECT_DATATYPE, OBJECT_WIN, OBJECT_SESSION, OBJECT_FILE };

/* Zeroed, it is empty. */
struct attributes {
    struct attribute *newest;
};

/* An object as its callbacks see it. */
struct attribute_holder {
    enum object_kind kind;
    void *handle;
    struct attributes *attributes;
};

/* For a duplicate: asks each copy callback, and on an error deletes what was copied. */
int attributes_copy(struct attribute_holder from, struct attribute_holder to);

/* Deletes all, newest first. Stops at a callback's error, and leaves the rest in place. */
int attributes_delete_all(struct attribute_holder holder);

/* For MPI_X_set_attr, MPI_X_get_attr and MPI_X_delete_attr. They check the keyval, and get checks its pointers too.
 * They refuse the predefined keyvals, so a caller of get answers those first. `attribute_val` points to a pointer. */
int attribute_set(struct attribute_holder holder, int keyval, void *value);
int attribute_get(struct attribute_holder holder, int keyval, void *attribute_val, int *flag);
int attribute_delete(struct attribute_holder holder, int keyval);

/* A callback of any kind of object. It is cast back to its own type to be called. */
typedef void any_function(void);

struct keyval_callbacks {
    any_function *copy;    /* may be the ABI's MPI_X_NULL_COPY_FN or MPI_X_DUP_FN, which are no addresses */
    any_function *discard; /* may be MPI_X_NULL_DELETE_FN */
    void *extra_state;
};

int keyval_create(enum object_kind kind, struct keyval_callbacks callbacks, int *keyval);

/* The keyval goes on working until its last attribute is deleted. */
int keyval_free(enum object_kind kind, int *keyval);

/* "communicator", "window" and so on, for messages. */
const char *object_kind_name(enum object_kind kind);
