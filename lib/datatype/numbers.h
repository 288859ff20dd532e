/* Arguments that one form of a call has as int, and another as MPI_Aint or MPI_Count. */
#pragma once

#include "base/abi.h"

#include <stddef.h>

enum number_kind { NUMBER_INT, NUMBER_AINT, NUMBER_COUNT, NUMBER_KINDS };

/* An argument that is a number or an array of them, in whichever C type the call has it. */
struct numbers {
    enum number_kind kind;
    const void *values;
};

#define INTS(values) ((struct numbers){NUMBER_INT, values})
#define AINTS(values) ((struct numbers){NUMBER_AINT, values})
#define COUNTS(values) ((struct numbers){NUMBER_COUNT, values})

static inline MPI_Count number_at(struct numbers numbers, MPI_Count index)
{
    if (numbers.kind == NUMBER_INT)
        return ((const int *)numbers.values)[index];
    if (numbers.kind == NUMBER_AINT)
        return ((const MPI_Aint *)numbers.values)[index];
    return ((const MPI_Count *)numbers.values)[index];
}

static inline MPI_Count number_of(struct numbers number)
{
    return number_at(number, 0);
}

static inline size_t number_size(enum number_kind kind)
{
    static const size_t sizes[NUMBER_KINDS] = {
        [NUMBER_INT] = sizeof(int), [NUMBER_AINT] = sizeof(MPI_Aint), [NUMBER_COUNT] = sizeof(MPI_Count)};
    return sizes[kind];
}
