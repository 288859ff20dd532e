/* gfortran copies a section such as points(:)%x into a temporary, which is gone before a nonblocking call completes,
 * unless the procedure is BIND(C). So from its version 12, where that holds, mpi_f08 declares those calls so. Their
 * arrays then come in the standard's descriptor for C. Each goes on, with gfortran's own, to the procedure that the
 * standard names, which a profiling tool in Fortran may have replaced. */
#pragma once

#include "bindings/descriptor.h"

/* CFI_cdesc_t, whose header only some C compilers find. */
struct c_descriptor {
    char *base;
    size_t element_bytes;
    int version;
    signed char rank, attribute;
    short type;
    struct {
        ptrdiff_t lower, extent, stride_bytes;
    } dimensions[];
};

void descriptor_fill(struct descriptor *array, const struct c_descriptor *given);

/* Our own procedures need only the address of a contiguous array, so for them it passes as a scalar. */
static ALWAYS_INLINE void descriptor_from_c(struct descriptor *array, const struct c_descriptor *given,
                                            const void *callee, const void *own_procedure)
{
    bool is_plain =
        given->rank == 0 || (given->rank == 1 && (size_t)given->dimensions[0].stride_bytes == given->element_bytes);
    if (likely(is_plain && callee == own_procedure)) {
        array->base = given->base;
        array->rank = 0;
    } else {
        descriptor_fill(array, given);
    }
}
