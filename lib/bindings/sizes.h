/* MPI_Sizeof: one procedure for any type, or one for each. */
#pragma once

#include "bindings/descriptor.h"
#include "bindings/dialect.h"

static inline void size_of_element(const struct descriptor *array, int *size, int *ierror)
{
    *size = (int)array->element_bytes;
    if (ierror)
        *ierror = MPI_SUCCESS;
}

#define DEFINE_SIZE(bytes)                                                                                             \
    static inline void size_is_##bytes(const void *value UNUSED, int *size, int *ierror)                               \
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

static inline void size_is_length(const char *text UNUSED, int *size, int *ierror, size_t length)
{
    *size = (int)length;
    *ierror = MPI_SUCCESS;
}
