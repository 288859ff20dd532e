/* Shows the copies to debuggers, as the objects of a further namespace of the dynamic linker's. */
#pragma once

#include "loader/objects.h"

/* Both need `objects_lock`. A debugger that is attached reads the list at the second. */
void debugger_add(const struct object *object, uintptr_t shift);
void debugger_notify(void);
