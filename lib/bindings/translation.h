/* Lists of the constants to which another library gives other values. A short one unrolls into comparisons. */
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
    int own = 0, unlisted = bits;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        unlisted &= ~list[i].foreign;
        if (bits & list[i].foreign)
            own |= list[i].own;
    }
    return own | unlisted;
}

static ALWAYS_INLINE int translate_bits_out(const struct translation list[], size_t count, int bits)
{
    int foreign = 0, unlisted = bits;
    for (size_t i = 0; i < count; i++) {
        unlisted &= ~list[i].own;
        if (bits & list[i].own)
            foreign |= list[i].foreign;
    }
    return foreign | unlisted;
}
