/* A hash table from two-word keys to pointers other than NULL. A zeroed table is empty. Callers lock. */
#pragma once

#include "base/compiler.h"

struct table_key {
    uint64_t first;
    uint64_t second;
};

struct table_slot {
    struct table_key key;
    void *value; /* NULL in a free slot */
};

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

static inline struct table_key table_key_of(uint64_t number)
{
    return (struct table_key){number, 0};
}

void *table_get(const struct table *table, struct table_key key);
void table_set(struct table *table, struct table_key key, void *value);
void table_remove(struct table *table, struct table_key key);

/* Walks the values: start with *cursor at 0, and stop at NULL. The table must not change meanwhile. */
void *table_next(const struct table *table, size_t *cursor);

/* Empties the table. The values are the caller's to free. */
void table_clear(struct table *table);
