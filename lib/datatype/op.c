/* Reduction operations: which types each allows, and how it reaches the elements of a buffer. */
#include "datatype/op.h"

#include "base/handle_numbers.h"
#include "base/memory.h"

#include <limits.h>
#include <string.h>

enum { FIRST_PREDEFINED_OP = 0x20, PREDEFINED_OP_SLOTS = 0x20, OPERAND_BYTES = 4 * KIB };

/* Beyond the standard, the character types and Fortran's integers count as C integers, as programs expect. */
enum {
    ORDERED = 1 << FAMILY_INTEGER | 1 << FAMILY_REAL | 1 << FAMILY_BYTE, /* bytes, as other MPIs allow */
    ARITHMETIC = ORDERED | 1 << FAMILY_COMPLEX,
    BITS = 1 << FAMILY_INTEGER | 1 << FAMILY_BYTE,
    TRUTHS = 1 << FAMILY_INTEGER | 1 << FAMILY_BYTE | 1 << FAMILY_LOGICAL,
    PAIRS = 1 << FAMILY_PAIR,
};

#define PREDEFINED(number, word, its_families)                                                                         \
    [(number)-FIRST_PREDEFINED_OP] = {.handle = MPI_##word,                                                            \
                                      .commutes = (its_families) != 0,                                                 \
                                      .predefined = true,                                                              \
                                      .operation = OPERATION_##word,                                                   \
                                      .families = (its_families),                                                      \
                                      .name = "MPI_" #word}

static struct op predefined_ops[PREDEFINED_OP_SLOTS] = {
    PREDEFINED(0x21, SUM, ARITHMETIC),  PREDEFINED(0x22, MIN, ORDERED),  PREDEFINED(0x23, MAX, ORDERED),
    PREDEFINED(0x24, PROD, ARITHMETIC), PREDEFINED(0x28, BAND, BITS),    PREDEFINED(0x29, BOR, BITS),
    PREDEFINED(0x2a, BXOR, BITS),       PREDEFINED(0x30, LAND, TRUTHS),  PREDEFINED(0x31, LOR, TRUTHS),
    PREDEFINED(0x32, LXOR, TRUTHS),     PREDEFINED(0x38, MINLOC, PAIRS), PREDEFINED(0x39, MAXLOC, PAIRS),
    PREDEFINED(0x3c, REPLACE, 0),       PREDEFINED(0x3d, NO_OP, 0),
};

struct op *op_predefined(MPI_Op handle)
{
    return &predefined_ops[(uintptr_t)handle - FIRST_PREDEFINED_OP];
}

int op_resolve(MPI_Op handle, struct op **op)
{
    struct op *found = NULL;
    if ((uintptr_t)handle - FIRST_PREDEFINED_OP < PREDEFINED_OP_SLOTS)
        found = op_predefined(handle);
    else if (!handle_is_predefined(handle) && (uintptr_t)handle % alignof(struct op) == 0)
        found = (struct op *)handle;
    if (likely(found && found->handle == handle)) {
        *op = found;
        return MPI_SUCCESS;
    }
    if (handle == MPI_OP_NULL)
        return fail(MPI_ERR_OP, "the operation is MPI_OP_NULL");
    return fail(MPI_ERR_OP, "the handle %p is not an operation", (void *)handle);
}

struct op *op_new(MPI_User_function *function, MPI_User_function_c *large_function, bool commutes)
{
    struct op *op = allocate_zeroed(1, sizeof *op);
    op->handle = (MPI_Op)op;
    op->commutes = commutes;
    op->function = function;
    op->large_function = large_function;
    atomic_init(&op->references, 1);
    return op;
}

void op_retain(struct op *op)
{
    if (!op->predefined) /* relaxed: the caller's own reference keeps it alive */
        atomic_fetch_add_explicit(&op->references, 1, memory_order_relaxed);
}

void op_release(struct op *op)
{
    /* Each holder's uses come before the last one's free. */
    if (!op->predefined && atomic_fetch_sub_explicit(&op->references, 1, memory_order_acq_rel) == 1) {
        handle_forget(&op->number);
        explicit_bzero(&op->handle, sizeof op->handle); /* so that a stale handle is likely to be refused */
        free(op);
    }
}

static bool only_moves_data(const struct op *op)
{
    return op->handle == MPI_REPLACE || op->handle == MPI_NO_OP;
}

op_kernel *op_kernel_for(const struct op *op, const struct datatype *type)
{
    bool allows_family = (op->families & (1U << type->family)) != 0;
    if (!type->predefined || !allows_family)
        return NULL;
    return kernel_for(op->operation, type->scalar);
}

static int check_predefined(const struct op *op, const struct datatype *type)
{
    if (likely(type->basic && (only_moves_data(op) || op_kernel_for(op, type->basic))) || type->size == 0)
        return MPI_SUCCESS;
    if (!type->basic)
        return fail(MPI_ERR_OP, "%s is not defined for a datatype that mixes predefined types", op->name);
    char name[MPI_MAX_OBJECT_NAME];
    datatype_get_name(type->basic, name);
    return fail(MPI_ERR_OP, "%s is not defined for %s", op->name, name);
}

int op_check_for_reduction(const struct op *op, const struct datatype *type)
{
    if ((op->handle == MPI_MIN || op->handle == MPI_MAX) && type->basic == datatype_predefined(MPI_BYTE))
        return fail(MPI_ERR_OP, "MPI_BYTE has no order for MPI_MIN and MPI_MAX; use MPI_UNSIGNED_CHAR");
    if (only_moves_data(op))
        return fail(MPI_ERR_OP, "%s is only for one-sided accumulates, not for reductions", op->name);
    return op->predefined ? check_predefined(op, type) : MPI_SUCCESS;
}

int op_check_for_accumulate(const struct op *op, const struct datatype *type)
{
    if (!op->predefined)
        return fail(MPI_ERR_OP, "one-sided accumulates take only predefined operations, not one from MPI_Op_create");
    return check_predefined(op, type);
}

/* The function gets copies of the count and the handle, since it may overwrite them. */
static void apply_users(const struct op *op, const void *in, const struct buffer *inout)
{
    MPI_Count most = op->large_function ? inout->count : INT_MAX;
    for (MPI_Count first = 0, left = inout->count; left > 0;) {
        MPI_Count count = left < most ? left : most, displacement = first * inout->type->extent;
        MPI_Datatype handle = inout->type->handle;
        void *in_part = address_plus(in, displacement), *inout_part = address_plus(inout->base, displacement);
        if (op->large_function)
            op->large_function(in_part, inout_part, &(MPI_Count){count}, &handle);
        else
            op->function(in_part, inout_part, &(int){(int)count}, &handle);
        first += count;
        left -= count;
    }
}

/* Gathers scattered operands into plain arrays of the basic type, a piece at a time, and scatters the results. */
static OUT_OF_LINE void apply_scattered(op_kernel *kernel, const struct buffer *in, const struct buffer *inout)
{
    alignas(CACHE_LINE) char lefts[OPERAND_BYTES], rights[OPERAND_BYTES];
    struct datatype *basic = inout->type->basic;
    size_t size = (size_t)basic->size;
    size_t total = buffer_bytes(inout) / size;
    size_t most = OPERAND_BYTES / (size_t)basic->extent;
    for (size_t first = 0; first < total; first += most) {
        size_t count = min_size(most, total - first);
        /* Whole arrays, placed so that element `first` falls on the start of `lefts` and `rights`. */
        struct buffer left = buffer_slice((struct buffer){lefts, 0, basic}, -(MPI_Count)first, (MPI_Count)total);
        struct buffer right = buffer_slice((struct buffer){rights, 0, basic}, -(MPI_Count)first, (MPI_Count)total);
        buffer_copy(in, &left, first * size, count * size);
        buffer_copy(inout, &right, first * size, count * size);
        kernel(lefts, rights, rights, count);
        buffer_copy(&right, inout, first * size, count * size);
    }
}

void op_apply(const struct op *op, const void *in, const struct buffer *inout)
{
    const struct datatype *type = inout->type;
    if (!op->predefined) {
        apply_users(op, in, inout);
        return;
    }
    struct buffer operand = {(void *)in, inout->count, inout->type};
    size_t bytes = buffer_bytes(inout);
    if (bytes == 0 || op->handle == MPI_NO_OP)
        return;
    if (op->handle == MPI_REPLACE) {
        buffer_copy(&operand, inout, 0, bytes);
        return;
    }
    op_kernel *kernel = kernel_for(op->operation, type->basic->scalar);
    if (type->predefined)
        kernel(in, inout->base, inout->base, (size_t)inout->count);
    else if (type->contiguous && type->basic->contiguous)
        kernel(buffer_start(&operand), buffer_start(inout), buffer_start(inout), bytes / (size_t)type->basic->size);
    else
        apply_scattered(kernel, &operand, inout);
}
