/* The user's reduction operations, and reductions without communication. */
#include "datatype/op.h"
#include "api/raise.h"

static int create(MPI_User_function *function, MPI_User_function_c *large_function, int commute, MPI_Op *op)
{
    if (!function && !large_function)
        return error_null_argument("user_fn");
    REQUIRE_POINTER(op);
    *op = op_new(function, large_function, commute != 0)->handle;
    return MPI_SUCCESS;
}

int PMPI_Op_create(MPI_User_function *user_fn, int commute, MPI_Op *op)
{
    return ON_SELF(create(user_fn, NULL, commute, op));
}

int PMPI_Op_create_c(MPI_User_function_c *user_fn, int commute, MPI_Op *op)
{
    return ON_SELF(create(NULL, user_fn, commute, op));
}

static int free_op(MPI_Op *op)
{
    struct op *resolved;
    REQUIRE_POINTER(op);
    TRY(op_resolve(*op, &resolved));
    if (resolved->predefined)
        return fail(MPI_ERR_OP, "%s is predefined and cannot be freed", resolved->name);
    op_release(resolved);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}

int PMPI_Op_free(MPI_Op *op)
{
    return ON_SELF(free_op(op));
}

static int test_commutative(MPI_Op handle, int *commute)
{
    struct op *op;
    TRY(op_resolve(handle, &op));
    REQUIRE_POINTER(commute);
    *commute = op->commutes;
    return MPI_SUCCESS;
}

int PMPI_Op_commutative(MPI_Op op, int *commute)
{
    return ON_SELF(test_commutative(op, commute));
}

static int reduce_local(const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op)
{
    struct buffer in, inout;
    struct op *resolved;
    TRY(buffer_resolve(inbuf, count, datatype, &in));
    TRY(buffer_resolve(inoutbuf, count, datatype, &inout));
    TRY(op_resolve(op, &resolved));
    TRY(op_check_for_reduction(resolved, inout.type));
    if (inbuf == inoutbuf && buffer_bytes(&inout) > 0)
        return fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer, %p", inbuf);
    op_apply(resolved, inbuf, &inout);
    return MPI_SUCCESS;
}

int PMPI_Reduce_local(const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype, MPI_Op op)
{
    return ON_SELF(reduce_local(inbuf, inoutbuf, count, datatype, op));
}

int PMPI_Reduce_local_c(const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op)
{
    return ON_SELF(reduce_local(inbuf, inoutbuf, count, datatype, op));
}
