/* 64-bit digests, the same on every process, with which ranks name or compare long arguments in one word. */
#pragma once

#include "base/compiler.h"

#include <stdint.h>

/* Every bit of the result depends on every bit of both. */
static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
    const uint64_t odd_multiplier = 0xd6e8feb86659fd93U;
    uint64_t mixed = (digest + 1) * HASH_MULTIPLIER ^ word;
    mixed = (mixed ^ mixed >> 32) * odd_multiplier;
    mixed = (mixed ^ mixed >> 32) * odd_multiplier;
    return mixed ^ mixed >> 32;
}

static inline uint64_t digest_add_ints(uint64_t digest, const int values[], int count)
{
    for (int i = 0; i < count; i++)
        digest = digest_add(digest, (uint64_t)values[i]);
    return digest_add(digest, (uint64_t)count);
}

static inline uint64_t digest_add_text(uint64_t digest, const char *text)
{
    for (; *text; text++)
        digest = digest_add(digest, (unsigned char)*text);
    return digest_add(digest, 0);
}
