#include "damage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

void damage_seed(uint64_t seed)
{
    state = seed;
}

size_t random_below(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

void damage(char *text, size_t capacity, const char *const scraps[], size_t scrap_count)
{
    size_t length = strlen(text), at = random_below(length + 1), dropped = random_below(4);
    const char *added = random_below(3) ? scraps[random_below(scrap_count)] : "";
    char *rest = strdup(at + dropped < length ? text + at + dropped : "");
    snprintf(text + at, capacity - at, "%s%s", added, rest);
    free(rest);
}
