/* Things that happen off the path of a small message, and that a tool may listen for. Any thread may raise one, with
 * an endpoint's lock or without. */
#pragma once

#include "base/compiler.h"

enum event_kind { EVENT_UNEXPECTED_MESSAGE, EVENT_LANE, EVENT_SLEEP, EVENT_KINDS };
enum { EVENT_FIELDS = 4 };

struct event_type {
    const char *name, *category, *meaning;
    const char *fields[EVENT_FIELDS]; /* as many as it has */
};

extern const struct event_type event_table[EVENT_KINDS];

typedef void event_listener(enum event_kind kind, const int64_t fields[EVENT_FIELDS]);
extern _Atomic(event_listener *) event_listeners[EVENT_KINDS];

/* The fields are evaluated only if somebody listens. */
#define EVENT(kind, ...)                                                                                               \
    do {                                                                                                               \
        event_listener *listener = atomic_load(&event_listeners[kind]);                                                \
        if (unlikely(listener))                                                                                        \
            listener(kind, (const int64_t[EVENT_FIELDS]){__VA_ARGS__});                                                \
    } while (0)
