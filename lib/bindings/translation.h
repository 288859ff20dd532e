/* Lists of the constants to which another library gives other values. Each function unrolls into comparisons. */
#pragma once

#include "base/compiler.h"

struct translation {
    int own, foreign;
};

#define TRANSLATION(own, foreign) {own, foreign},

/* A value that is not in the list stays as it is. */
static ALWAYS_INLINE int translate_in(const struct translation list[], size_t count, int value)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        if (value == list[i].foreign)
            return list[i].own;
    return value;
}

static ALWAYS_INLINE int translate_out(const struct translation list[], size_t count, int value)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        if (value == list[i].own)
            return list[i].foreign;
    return value;
}

/* So does a bit. */
static ALWAYS_INLINE int translate_bits_in(const struct translation list[], size_t count, int bits)
{
    if (bits == 0)
        return 0;
    int own = 0, listed = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        listed |= list[i].foreign;
        if (bits & list[i].foreign)
            own |= list[i].own;
    }
    return own | (bits & ~listed);
}

static ALWAYS_INLINE int translate_bits_out(const struct translation list[], size_t count, int bits)
{
    int foreign = 0;
    for (size_t i = 0; i < count; i++)
        if (bits & list[i].own)
            foreign |= list[i].foreign;
    return foreign;
}
