/* The public headers as the library includes them: what they declare is exported, and nothing else is. */
#pragma once

#pragma GCC visibility push(default)
#include <mpix.h>
#pragma GCC visibility pop

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What MPI_REAL, MPI_COMPLEX and MPI_2REAL are in Fortran that was compiled with a default REAL of more than 4 bytes.
 */
#define WIDE_REAL ((MPI_Datatype)0x2fd)

/* Predefined handles are small numbers. Any other handle is the address of its object. */
static inline bool handle_is_predefined(const void *handle)
{
    return (uintptr_t)handle <= (uintptr_t)MPIX_COMM_ENDPOINTS;
}
