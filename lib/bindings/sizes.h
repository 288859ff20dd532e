/* MPI_Sizeof: one procedure for any type, or one for each. */
#pragma once

#include "bindings/descriptor.h"
#include "bindings/dialect.h"

static inline void size_of_element(const struct descriptor *array, fortran_integer *size, fortran_integer *ierror)
{
    *size = (fortran_integer)array->element_bytes;
    if (ierror)
        *ierror = MPI_SUCCESS;
}

#define DEFINE_SIZE(bytes)                                                                                             \
    static inline void size_is_##bytes(const void *value UNUSED, fortran_integer *size, fortran_integer *ierror)       \
    {                                                                                                                  \
        *size = (bytes);                                                                                               \
        if (ierror)                                                                                                    \
            *ierror = MPI_SUCCESS;                                                                                     \
    }
DEFINE_SIZE(1)
DEFINE_SIZE(2)
DEFINE_SIZE(4)
DEFINE_SIZE(8)
DEFINE_SIZE(16)
DEFINE_SIZE(32)

static inline void size_is_length(const char *text UNUSED, fortran_integer *size, fortran_integer *ierror,
                                  size_t length)
{
    *size = (fortran_integer)length;
    *ierror = MPI_SUCCESS;
}
