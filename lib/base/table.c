/* Open addressing with linear probing. Removal moves later entries back, so there are no tombstones to pile up. */
#include "base/table.h"

#include "base/memory.h"

enum { SMALLEST_CAPACITY = 16, KEPT_CAPACITY = 4096 };

static size_t home_of(const struct table *table, struct table_key key)
{
    uint64_t hash = (key.first * HASH_MULTIPLIER + key.second) * HASH_MULTIPLIER;
    hash = (hash ^ hash >> 32) * HASH_MULTIPLIER;
    return (hash >> 24) & (table->capacity - 1);
}

/* The slot that holds `key`, or the free one where it would go. */
static struct table_slot *find(const struct table *table, struct table_key key)
{
    for (size_t place = home_of(table, key);; place = (place + 1) & (table->capacity - 1)) {
        struct table_slot *slot = &table->slots[place];
        if (!slot->value || (slot->key.first == key.first && slot->key.second == key.second))
            return slot;
    }
}

static void resize(struct table *table, size_t capacity)
{
    struct table old = *table;
    table->slots = allocate_zeroed(capacity, sizeof *table->slots);
    table->capacity = capacity;
    for (size_t place = 0; place < old.capacity; place++)
        if (old.slots[place].value)
            *find(table, old.slots[place].key) = old.slots[place];
    free(old.slots);
}

void *table_get(const struct table *table, struct table_key key)
{
    return table->count ? find(table, key)->value : NULL;
}

void table_set(struct table *table, struct table_key key, void *value)
{
    if (2 * table->count >= table->capacity)
        resize(table, max_size(SMALLEST_CAPACITY, 2 * table->capacity));
    struct table_slot *slot = find(table, key);
    table->count += !slot->value;
    *slot = (struct table_slot){key, value};
}

void table_remove(struct table *table, struct table_key key)
{
    if (!table->count)
        return;
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(find(table, key) - table->slots);
    if (!table->slots[hole].value)
        return;
    for (size_t place = (hole + 1) & mask; table->slots[place].value; place = (place + 1) & mask) {
        size_t from_home = (place - home_of(table, table->slots[place].key)) & mask;
        if (from_home >= ((place - hole) & mask)) {
            table->slots[hole] = table->slots[place];
            hole = place;
        }
    }
    table->slots[hole].value = NULL;
    table->count--;
    if (table->capacity > KEPT_CAPACITY && table->count < table->capacity / 16)
        resize(table, table->capacity / 4);
}

void *table_next(const struct table *table, size_t *cursor)
{
    while (*cursor < table->capacity) {
        void *value = table->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void table_clear(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
