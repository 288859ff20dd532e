/* The ELF objects of the process, as the dynamic linker loaded them. The first rank runs these originals, and every
 * other rank runs copies of the private ones. All of this needs `objects_lock`, but for the lookup by address. */
#pragma once

#include "base/compiler.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

enum { MOST_OBJECTS = 2048 };

#define ADDEND_IN_PLACE ((uintptr_t)-3) /* as a value: the base, plus what the file has in that place */

/* A word that a copy must have relocated. Both fields are as in the original. */
struct fix {
    uintptr_t place;
    uintptr_t value;
    bool stays;          /* the value is the same for every rank */
    size_t copied_bytes; /* unless 0, this many bytes come from the address `value` instead */
};

struct object {
    int index;
    const char *path;
    uintptr_t base, start, end;
    const ElfW(Phdr) * segments;
    int segment_count;
    const ElfW(Dyn) * dynamic;
    size_t tls_module;
    bool is_private;   /* or else all ranks share it */
    struct fix *fixes; /* found for the first copy */
    size_t fix_count;
};

extern pthread_mutex_t objects_lock;

/* Notes the objects that are new since the last call. The program is the first, and all start out shared. */
void objects_survey(void);
int objects_count(void);
struct object *object_at(int index);
struct object *object_named(const char *name); /* as DT_NEEDED would name it */
struct object *object_around(uintptr_t address);

/* The C library, the MPI library and whatever else exists once in a process. */
bool object_must_be_shared(const struct object *object);

/* Calls `visit` for the libraries that the object names. */
void object_visit_needed(const struct object *object, void (*visit)(struct object *needed, void *state), void *state);

/* The value of a tag of the dynamic section, or 0; and the same for a tag that holds an address. */
uintptr_t object_number(const struct object *object, ElfW(Sxword) tag);
uintptr_t object_address(const struct object *object, ElfW(Sxword) tag);

const ElfW(Phdr) * object_segment(const struct object *object, ElfW(Word) type);

/* The next definition of a function that the loader replaces. */
#define REAL(name)                                                                                                     \
    __extension__({                                                                                                    \
        static _Atomic(void *) next;                                                                                   \
        if (!next)                                                                                                     \
            next = dlsym(RTLD_NEXT, #name);                                                                            \
        (__typeof__(&(name)))next;                                                                                     \
    })

#define EXPORTED __attribute__((visibility("default")))
