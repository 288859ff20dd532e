/* A debugger reads the list of objects of the dynamic linker that the kernel started, which no longer runs. The host
 * replaces that list with one of its own objects, and adds each rank's as further namespaces. */
#pragma once

#include "loader/image.h"

bool debugger_is_attached(void);
void debugger_start(const struct origin *origin);

/* A debugger that is attached sets its breakpoints in the rank's objects before these return. */
void debugger_add(struct link_map *objects, const char *program_path);
void debugger_notify(void);
