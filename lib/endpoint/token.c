#include "endpoint/token.h"

#include "base/memory.h"
#include "endpoint/dispatch.h"

enum { FIRST_CAPACITY = 16, USES_SHIFT = 32 };

struct token_entry {
    const struct peer *holder; /* NULL in a free place */
    void *object;
    enum token_kind kind;
    uint32_t uses;
    uint32_t next_free;
};

static void grow(struct token_table *table)
{
    uint32_t first_new = table->capacity;
    table->capacity = (uint32_t)max_size(2 * (size_t)first_new, FIRST_CAPACITY);
    table->entries = reallocate(table->entries, table->capacity, sizeof *table->entries);
    for (uint32_t place = table->capacity; place > first_new; place--) {
        table->entries[place - 1] = (struct token_entry){.next_free = table->first_free};
        table->first_free = place;
    }
}

token_t token_issue(const struct peer *holder, enum token_kind kind, void *object)
{
    struct token_table *table = &holder->endpoint->tokens;
    if (unlikely(table->first_free == 0))
        grow(table);
    uint32_t number = table->first_free;
    struct token_entry *entry = &table->entries[number - 1];
    table->first_free = entry->next_free;
    table->has_new = true;
    entry->holder = holder;
    entry->object = object;
    entry->kind = kind;
    return (token_t)entry->uses << USES_SHIFT | number;
}

void token_retire(struct endpoint *endpoint, token_t *token)
{
    if (*token == NO_TOKEN)
        return;
    struct token_table *table = &endpoint->tokens;
    uint32_t number = (uint32_t)*token;
    struct token_entry *entry = &table->entries[number - 1];
    assert(entry->holder && entry->uses == *token >> USES_SHIFT);
    entry->holder = NULL;
    entry->uses++;
    entry->next_free = table->first_free;
    table->first_free = number;
    *token = NO_TOKEN;
}

void *token_find(const struct peer *holder, enum token_kind kind, token_t token)
{
    const struct token_table *table = &holder->endpoint->tokens;
    uint32_t number = (uint32_t)token;
    if (number == 0 || number > table->capacity)
        return NULL;
    const struct token_entry *entry = &table->entries[number - 1];
    if (entry->holder != holder || entry->kind != kind || entry->uses != token >> USES_SHIFT)
        return NULL;
    return entry->object;
}

void *token_object(const struct peer *holder, enum token_kind kind, token_t token)
{
    void *object = token_find(holder, kind, token);
    if (unlikely(!object))
        packet_reject(holder, "names an operation that is not under way");
    return object;
}

void *tokens_next(const struct endpoint *endpoint, enum token_kind kind, uint32_t *cursor)
{
    while (*cursor < endpoint->tokens.capacity) {
        const struct token_entry *entry = &endpoint->tokens.entries[(*cursor)++];
        if (entry->holder && entry->kind == kind)
            return entry->object;
    }
    return NULL;
}

void tokens_destroy(struct token_table *table)
{
    free(table->entries);
    *table = (struct token_table){0};
}
