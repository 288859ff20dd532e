/* The user's function gets the operands in order, the call's datatype, and any count in pieces that fit its type. */
#include "harness.h"

#include <limits.h>

struct tally {
    MPI_Count elements;
    int calls;
};

static void subtract_ends(void *in, void *inout, int *count, MPI_Datatype *type)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(*type, &lb, &extent);
    CHECK_EQUAL(extent, 3 * sizeof(int));
    for (int i = 0; i < 3 * *count; i++)
        if (i % 3 != 1)
            ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

/* The elements are empty and one byte apart, so a piece's addresses say where it starts and none is touched. */
static _Thread_local struct tally tally;

static void tally_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    CHECK_EQUAL((uintptr_t)in - (uintptr_t)&tally.calls, tally.elements);
    CHECK_EQUAL((uintptr_t)inout - (uintptr_t)&tally.elements, tally.elements);
    CHECK(*count > 0);
    tally.elements += *count;
    tally.calls++;
    *count = 0; /* which must not disturb the caller */
    *type = MPI_DATATYPE_NULL;
}

static void tally_plain(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type != MPI_DATATYPE_NULL);
    tally_large(in, inout, &(MPI_Count){*count}, type);
    *count = 0;
}

static void check_pieces(MPI_Op op, int expected_calls)
{
    const MPI_Count count = 2L * INT_MAX + 5;
    MPI_Datatype empty, spaced;
    MPI_Type_contiguous(0, MPI_CHAR, &empty);
    MPI_Type_create_resized(empty, 0, 1, &spaced);
    MPI_Type_commit(&spaced);
    tally = (struct tally){0};
    MPI_Reduce_local_c(&tally.calls, &tally.elements, 0, spaced, op);
    MPI_Reduce_local_c(&tally.calls, &tally.elements, count, spaced, op);
    CHECK_EQUAL(tally.elements, count);
    CHECK_EQUAL(tally.calls, expected_calls);
    MPI_Type_free(&spaced);
    MPI_Type_free(&empty);
}

static bool commutes(MPI_Op op)
{
    int commute = -1;
    MPI_Op_commutative(op, &commute);
    CHECK(commute == 0 || commute == 1);
    return commute;
}

void run_test(MPI_Comm comm)
{
    (void)comm;
    MPI_Op op;
    MPI_Datatype ends;
    int in[] = {10, 20, 30, 40, 50, 60}, inout[] = {1, 2, 3, 4, 5, 6};
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Op_create(subtract_ends, 0, &op);
    CHECK(!commutes(op) && commutes(MPI_SUM) && commutes(MPI_MAXLOC));
    MPI_Reduce_local(in, inout, 2, ends, op);
    CHECK(inout[0] == 9 && inout[1] == 2 && inout[2] == 27 && inout[3] == 36 && inout[4] == 5 && inout[5] == 54);
    MPI_Op_free(&op);
    CHECK(op == MPI_OP_NULL);
    MPI_Type_free(&ends);

    MPI_Op_create(tally_plain, 7, &op);
    CHECK(commutes(op));
    check_pieces(op, 3);
    MPI_Op_free(&op);
    MPI_Op_create_c(tally_large, 1, &op);
    check_pieces(op, 1);
    MPI_Op_free(&op);
}
