/* The user's functions and state, kept as the state of a callback of ours that converts their arguments. Fortran takes
 * every argument by address, and a last one for the result. */
#pragma once

#include "bindings/dialect.h"

struct closure {
    enum language language;
    void *functions[3];
    void *state;
};

/* For callbacks that run a last time, when free() releases it. */
struct closure *closure_copy(struct closure closure);

/* For those of which nothing says when they have gone. Equal ones are kept once, for good. */
struct closure *closure_share(struct closure closure);
