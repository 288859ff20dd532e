/* Reading the tables of an object that a dynamic linker has loaded. */
#pragma once

#include "base/compiler.h"

#include <link.h>

/* NULL if there is none. */
static inline ElfW(Dyn) * dynamic_entry(ElfW(Dyn) * dynamic, ElfW(Sxword) tag)
{
    for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return dynamic;
    return NULL;
}

/* The same. The dynamic linker has added the base to some entries, and not to others. */
static inline const void *object_table(const struct link_map *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = dynamic_entry(object->l_ld, tag);
    if (!entry)
        return NULL;
    uintptr_t address = entry->d_un.d_ptr;
    return (const void *)(address < object->l_addr ? address + object->l_addr : address);
}

/* DT_GNU_HASH. A bucket is the index of the first symbol of its chain. */
struct hash_table {
    const uint32_t *start, *buckets;
    const uint32_t *chains; /* a word for each symbol from `first_hashed` on, whose lowest bit ends a chain */
    uint32_t bucket_count, first_hashed;
};

static inline struct hash_table object_hash_table(const struct link_map *object)
{
    const uint32_t *start = object_table(object, DT_GNU_HASH);
    const uint32_t *buckets = start + 4 + start[2] * (sizeof(uintptr_t) / sizeof *start);
    return (struct hash_table){start, buckets, buckets + start[0], start[0], start[1]};
}
