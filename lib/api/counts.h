/* Results that a call gives as an int in one form and as an MPI_Count in another. */
#pragma once

#include "api/raise.h"

#include <limits.h>

/* Where a result goes. One of the two is given, unless the user passed NULL. */
struct count_result {
    int *narrow;
    MPI_Count *wide;
};

#define AS_INT(pointer) ((struct count_result){.narrow = (pointer)})
#define AS_COUNT(pointer) ((struct count_result){.wide = (pointer)})

/* An int that cannot hold the value gets MPI_UNDEFINED, as the standard asks. */
static inline int give_count(struct count_result result, const char *name, MPI_Count value)
{
    if (result.wide)
        *result.wide = value;
    else if (result.narrow)
        *result.narrow = value <= INT_MAX ? (int)value : MPI_UNDEFINED;
    else
        return error_null_argument(name);
    return MPI_SUCCESS;
}
