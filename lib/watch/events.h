/* Things that happen off the path of a small message, and that a tool may listen for. Any thread may raise one, with
 * an endpoint's lock or without. */
#pragma once

#include "base/hooks.h"

struct event_type {
    const char *name, *category, *meaning;
    const char *fields[EVENT_FIELDS]; /* as many as it has */
};

extern const struct event_type event_table[EVENT_KINDS];
