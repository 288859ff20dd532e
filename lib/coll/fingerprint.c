#include "coll/fingerprint.h"

#include "datatype/op.h"

#include <stdio.h>

/* A fingerprint is the kind, above the operation, above the root's low bits. Without an operation the root has both. */
enum { KIND_SHIFT = 8, OP_SHIFT = 4, FIELD_MASK = 0xf, DESCRIPTION_BYTES = 96 };

static_assert(COLLECTIVE_COUNT << KIND_SHIFT <= 1 << FINGERPRINT_BITS, "every kind fits");

/* The first stands for all of the user's. */
static const MPI_Op ops[] = {MPI_OP_NULL, MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_MINLOC, MPI_MAXLOC,
                             MPI_BAND,    MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};

static bool has_op(int kind)
{
    return kind >= COLL_REDUCE && kind <= COLL_EXSCAN;
}

/* How many roots a fingerprint tells apart. The groups of an intercommunicator name one root differently. */
static int distinct_roots(const struct comm_core *comm, int kind)
{
    bool has_root = kind == COLL_BCAST || kind == COLL_GATHER || kind == COLL_SCATTER || kind == COLL_REDUCE;
    if (!has_root || comm->is_inter)
        return 1;
    return has_op(kind) ? 1 << OP_SHIFT : 1 << KIND_SHIFT;
}

static int number_of_op(MPI_Op op)
{
    for (int number = 1; number < (int)LENGTH_OF(ops); number++)
        if (ops[number] == op)
            return number;
    return 0;
}

int fingerprint_of(const struct comm_core *comm, const struct call *call)
{
    int kind = call->kind & KIND_MASK;
    int op = has_op(kind) ? number_of_op(call->op) : 0;
    return kind << KIND_SHIFT | op << OP_SHIFT | call->root % distinct_roots(comm, kind);
}

static int kind_in(int tag)
{
    return tag >> KIND_SHIFT & FIELD_MASK;
}

static int op_in(int tag)
{
    return tag >> OP_SHIFT & FIELD_MASK;
}

static void describe(const struct comm_core *comm, int tag, char text[DESCRIPTION_BYTES])
{
    int kind = kind_in(tag);
    int op = op_in(tag);
    int roots = distinct_roots(comm, kind);
    int length = sprintf(text, "%s", collective_names[kind]);
    if (has_op(kind))
        length += sprintf(text + length, " with %s", op ? op_predefined(ops[op])->name : "the user's operation");
    if (roots > 1)
        length += sprintf(text + length, " at root %d", tag % roots);
    if (roots > 1 && tag % roots + roots < comm->size)
        sprintf(text + length, " (modulo %d)", roots);
}

int error_different_calls(const struct comm_core *comm, int our_tag, int their_rank, int their_tag)
{
    char ours[DESCRIPTION_BYTES], theirs[DESCRIPTION_BYTES];
    describe(comm, our_tag, ours);
    describe(comm, their_tag, theirs);
    int error_class = MPI_ERR_ROOT;
    const char *difference = "gave different roots";
    if (kind_in(our_tag) != kind_in(their_tag)) {
        error_class = MPI_ERR_NOT_SAME;
        difference = "called different collectives";
    } else if (has_op(kind_in(our_tag)) && op_in(our_tag) != op_in(their_tag)) {
        error_class = MPI_ERR_OP;
        difference = "gave different operations";
    }
    return fail(error_class, "the ranks %s: rank %d called %s, but rank %d called %s", difference, comm->rank, ours,
                their_rank, theirs);
}
