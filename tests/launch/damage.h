/* Seeded damage to a text, for the fuzzers of parsers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void damage_seed(uint64_t seed);
size_t random_below(size_t limit);

/* Drops up to three characters at some place, and mostly puts one of the scraps there. */
void damage(char *text, size_t capacity, const char *const scraps[], size_t scrap_count);
