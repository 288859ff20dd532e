/* What must be relocated in a copy of an object. No symbol is bound a second time: the original shows what each means.
 */
#pragma once

#include "loader/objects.h"

/* A function of the loader's, which copies call in place of the dynamic linker's. A list ends with an empty one. */
struct redirection {
    const char *name;
    void *function;
};

void object_find_fixes(struct object *object, const struct redirection redirections[]);
