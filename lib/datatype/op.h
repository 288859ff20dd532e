/* Reduction operations. They belong to the process, and references are atomic. */
#pragma once

#include "datatype/buffer.h"

struct op {
    MPI_Op handle;
    bool commutes;
    bool predefined; /* if not, applying it runs the user's code */
    _Atomic long references;
};

int op_resolve(MPI_Op handle, struct op **op);
struct op *op_predefined(MPI_Op handle);
void op_retain(struct op *op);
void op_release(struct op *op);

/* MPI_ERR_OP unless a reduction may apply `op` to `type`. Only the second allows MPI_REPLACE and MPI_NO_OP, and only
 * the first the user's operations. A predefined one also takes a derived type made of one type that it allows. */
int op_check_for_reduction(const struct op *op, const struct datatype *type);
int op_check_for_accumulate(const struct op *op, const struct datatype *type);

/* inout = in op inout, where `in` is laid out like `inout`. */
void op_apply(const struct op *op, const void *in, const struct buffer *inout);

/* result = left op right for `count` elements. `result` may be the same as either operand. */
typedef void op_kernel(const void *left, const void *right, void *result, size_t count);

/* The kernel of a predefined operation on a predefined type, or NULL for anything else. */
op_kernel *op_kernel_for(const struct op *op, const struct datatype *type);
