/* The arguments that are 8 bytes in Fortran, and an int in C. Counts are not among them: they go to the _c calls. */
#pragma once

#include "bindings/arguments.h"
#include "bindings/fortran.h"
#include "bindings/refusal.h"

COLD int refuse_integer(const char *call, const char *name, fortran_integer value, struct owner owner);

/* A wrapper calls this before it narrows them. It raises the error. */
static inline int check_integers(const char *call, const char *name, const fortran_integer values[], MPI_Count count,
                                 struct owner owner)
{
    for (MPI_Count i = 0; i < count; i++)
        if (unlikely(values[i] != (int)values[i]))
            return refuse_integer(call, name, values[i], owner);
    return MPI_SUCCESS;
}

static inline int integer_in(fortran_integer value)
{
    return (int)value;
}

static inline fortran_integer integer_out(int value)
{
    return value;
}

DEFINE_ARGUMENTS(integer, int, fortran_integer)

/* The weights of a graph are an array of integers, or a sentinel, which has none. */
static inline MPI_Count count_weights(void *weights, MPI_Count edges)
{
    return weights_in(weights) == weights ? edges : 0;
}

static inline int *weights_or_sentinel(void *weights, int narrowed[])
{
    return weights_in(weights) == weights ? narrowed : weights_in(weights);
}

/* A spawn has put an int for each process at the start of `codes`. Only the root knows how many were `asked` for. */
void widen_errcodes(void *codes, MPI_Count asked, MPI_Comm children);
