/* One rank's copies of the private objects. Each is mapped from its file, so code pages are shared, and relocated by
 * moving every address that the original has of a private object to this rank's copy of that. Thread-local variables
 * keep the originals' places, which is right since a thread belongs to one rank.
 *
 * The C library is shared, but a rank calls the few functions with hidden state in a copy of it. */
#pragma once

#include "loader/fixes.h"

struct copies {
    bool are_originals;
    _Atomic uintptr_t shifts[MOST_OBJECTS]; /* by object: from the original to the copy, or 0 */
    struct object **in_order;               /* as their constructors run */
    int count, constructed;
};

/* Makes the object and what it needs private, unless they must be shared. */
void objects_make_private(struct object *object);

/* Copies a private object and what it needs, unless the rank has them. */
void copies_add(struct copies *copies, struct object *object, const struct redirection redirections[]);

/* Needs no lock. Each gives an address that has no counterpart as it is. */
uintptr_t copies_translate(const struct copies *copies, uintptr_t original);
uintptr_t copies_original_of(const struct copies *copies, uintptr_t address);

/* Gives this thread's variables the initial values that point into the copies from place `first` on. */
void copies_start_thread(const struct copies *copies, int first);

/* Runs the constructors that have not run, and all destructors. */
void copies_construct(struct copies *copies, int argc, char **argv, char **environment);
void copies_destruct(struct copies *copies);
