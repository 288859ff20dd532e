/* Reduction operations. They belong to the process, and references are atomic. */
#pragma once

#include "base/handle_numbers.h"
#include "datatype/buffer.h"
#include "datatype/kernels.h"

struct op {
    struct handle_number number;
    MPI_Op handle;
    bool commutes;
    bool predefined;          /* if not, applying it runs the user's code */
    enum operation operation; /* of a predefined one */
    unsigned families;        /* of a predefined one: a bit for each family of types that it allows */
    const char *name;
    MPI_User_function *function; /* the user's has one of these two */
    MPI_User_function_c *large_function;
    _Atomic long references;
};

/* Takes one function and NULL. The caller releases the result. */
struct op *op_new(MPI_User_function *function, MPI_User_function_c *large_function, bool commutes);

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

/* The kernel of a predefined operation on a predefined type, or NULL for anything else. */
op_kernel *op_kernel_for(const struct op *op, const struct datatype *type);
