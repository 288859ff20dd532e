#include "coll/signature.h"

#include "datatype/op.h"

#include <stdio.h>

/* A signature is the kind, above the operation, above the root's low bits. Without an operation the root has both. */
enum { KIND_SHIFT = 8, OP_SHIFT = 4, FIELD_MASK = 0xf, DESCRIPTION_BYTES = 96 };

static_assert(COLLECTIVE_COUNT << KIND_SHIFT <= 1 << SIGNATURE_BITS, "every kind fits");

/* The first stands for all of the user's. */
static const MPI_Op ops[] = {MPI_OP_NULL, MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_MINLOC, MPI_MAXLOC,
                             MPI_BAND,    MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};

static bool has_op(int kind)
{
    return kind >= COLL_REDUCE && kind <= COLL_EXSCAN;
}

/* How many roots a signature tells apart. The groups of an intercommunicator name one root differently. */
static int distinct_roots(const struct comm_core *comm, int kind)
{
    bool has_root = kind == COLL_BCAST || kind == COLL_GATHER || kind == COLL_SCATTER || kind == COLL_REDUCE;
    return !has_root || comm->is_inter ? 1 : 1 << (has_op(kind) ? OP_SHIFT : KIND_SHIFT);
}

int signature_of(const struct comm_core *comm, const struct call *call)
{
    int kind = call->kind & KIND_MASK, op = has_op(kind) ? (int)LENGTH_OF(ops) - 1 : 0;
    while (op > 0 && ops[op] != call->op)
        op--;
    return kind << KIND_SHIFT | op << OP_SHIFT | call->root % distinct_roots(comm, kind);
}

static int kind_in(int tag)
{
    return tag >> KIND_SHIFT & FIELD_MASK;
}

static void describe(const struct comm_core *comm, int tag, char text[DESCRIPTION_BYTES])
{
    int kind = kind_in(tag), op = tag >> OP_SHIFT & FIELD_MASK, roots = distinct_roots(comm, kind);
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
    int kind = kind_in(our_tag);
    bool kinds_differ = kind != kind_in(their_tag),
         ops_differ = has_op(kind) && (our_tag ^ their_tag) >> OP_SHIFT & FIELD_MASK;
    return fail(kinds_differ ? MPI_ERR_NOT_SAME
                : ops_differ ? MPI_ERR_OP
                             : MPI_ERR_ROOT,
                "the ranks %s: rank %d called %s, but rank %d called %s",
                kinds_differ ? "called different collectives"
                : ops_differ ? "gave different operations"
                             : "gave different roots",
                comm->rank, ours, their_rank, theirs);
}
