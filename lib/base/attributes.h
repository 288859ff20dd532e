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
