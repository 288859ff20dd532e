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

/* What MPI_2INTEGER is in Fortran that was compiled with a default INTEGER of 8 bytes. */
#define PAIR_OF_INTEGER8 ((MPI_Datatype)0x2fa)

/* Types of C that other MPIs have. The second can be moved, and not reduced. lib/bindings has 0x2fb, 0x2fc, 0x2fe and
 * 0x2ff. */
#define MPIX_C_FLOAT16 ((MPI_Datatype)0x2f8)
#define MPIX_BFLOAT16 ((MPI_Datatype)0x2f9)

/* The standard ABI's MPI_DISTRIBUTE_DFLT_DARG is 19. This is how a binary for another ABI asks for blocks of 19. */
enum { DARG_OF_19 = -19 };

/* Predefined handles are small numbers. Any other handle is the address of its object. */
static inline bool handle_is_predefined(const void *handle)
{
    return (uintptr_t)handle <= (uintptr_t)MPIX_COMM_ENDPOINTS;
}
