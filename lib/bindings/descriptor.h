/* An array of any type and rank, as gfortran has passed one since its version 8. */
#pragma once

#include "base/compiler.h"

enum { MOST_DIMENSIONS = 15 };

struct descriptor {
    char *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes that a stride of 1 stands for, where that is more than an element */
    struct dimension {
        ptrdiff_t stride, lower, upper;
    } dimensions[MOST_DIMENSIONS]; /* the caller has only `rank` of them */
};

/* An array that is empty, or of assumed size, has one below 1. */
static inline ptrdiff_t extent_of(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].upper - array->dimensions[dimension].lower + 1;
}

/* In bytes. */
static inline ptrdiff_t stride_of(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].stride * (ptrdiff_t)max_size((size_t)array->span, array->element_bytes);
}

/* Those of a slice that has the first `dimensions`. */
static inline ptrdiff_t count_elements(const struct descriptor *array, int dimensions)
{
    ptrdiff_t elements = 1;
    for (int i = 0; i < dimensions; i++)
        elements *= extent_of(array, i);
    return elements;
}

static inline size_t count_bytes(const struct descriptor *array)
{
    return (size_t)count_elements(array, array->rank) * array->element_bytes;
}

bool dimensions_have_gaps(const struct descriptor *array);

static ALWAYS_INLINE bool has_gaps(const struct descriptor *array)
{
    if (array->rank == 0)
        return false;
    if (array->rank == 1 && array->dimensions[0].stride == 1 && (size_t)array->span <= array->element_bytes)
        return false;
    return dimensions_have_gaps(array);
}
