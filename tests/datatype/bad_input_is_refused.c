/* Bad arguments give the standard's error class and a message with the value, and change nothing. */
#include "harness.h"

static void bad_handles(MPI_Comm comm)
{
    int size, values[4] = {0};
    MPI_Datatype type = MPI_INT, outer, stale;
    CHECK_ERROR(MPI_Type_size(MPI_DATATYPE_NULL, &size), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Type_size(NULL, &size), MPI_ERR_TYPE, "not a datatype");
    CHECK_ERROR(MPI_Type_size((MPI_Datatype)0x204, &size), MPI_ERR_TYPE, "0x204");
    CHECK_ERROR(MPI_Type_size((MPI_Datatype)MPI_SUM, &size), MPI_ERR_TYPE, "0x21");
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "MPI_INT is predefined");
    CHECK_ERROR(MPI_Type_get_contents(type, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE, "no contents");
    MPI_Type_create_f90_integer(4, &type);
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "predefined");

    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK_ERROR(MPI_Send(values, 1, type, 0, 0, comm), MPI_ERR_TYPE, "MPI_Type_commit");
    CHECK_ERROR(MPI_Type_get_contents(type, 0, 0, 1, values, NULL, &outer), MPI_ERR_ARG, "max_integers is 0");
    CHECK_ERROR(MPI_Type_get_contents(type, 1, 0, 1, values, NULL, NULL), MPI_ERR_ARG, "array_of_datatypes");
    MPI_Type_dup(type, &outer);
    CHECK_ERROR(MPI_Send(values, 1, outer, 0, 0, comm), MPI_ERR_TYPE, "not committed");
    stale = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Type_free(&stale), MPI_ERR_TYPE, "freed already");
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Type_commit(&type), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    MPI_Type_free(&outer);
}

static void null_pointers(MPI_Comm comm)
{
    int one = 1;
    MPI_Aint address = 0;
    MPI_Datatype type;
    MPI_Status status = {0};
    CHECK_ERROR(MPI_Type_commit(NULL), MPI_ERR_ARG, "datatype");
    CHECK_ERROR(MPI_Type_free(NULL), MPI_ERR_ARG, "datatype");
    CHECK_ERROR(MPI_Type_dup(MPI_INT, NULL), MPI_ERR_ARG, "newtype");
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG, "newtype");
    CHECK_ERROR(MPI_Type_vector(1, 1, 1, MPI_INT, NULL), MPI_ERR_ARG, "newtype");
    CHECK_ERROR(MPI_Type_create_resized(MPI_INT, 0, 4, NULL), MPI_ERR_ARG, "newtype");
    CHECK_ERROR(MPI_Type_indexed(1, NULL, &one, MPI_INT, &type), MPI_ERR_ARG, "array_of_blocklengths");
    CHECK_ERROR(MPI_Type_indexed(1, &one, NULL, MPI_INT, &type), MPI_ERR_ARG, "array_of_displacements");
    CHECK_ERROR(MPI_Type_create_struct(1, &one, &address, NULL, &type), MPI_ERR_ARG, "array_of_types");
    CHECK_ERROR(MPI_Type_create_subarray(1, &one, NULL, &one, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG, "subsizes");
    CHECK_ERROR(MPI_Type_size(MPI_INT, NULL), MPI_ERR_ARG, "size");
    CHECK_ERROR(MPI_Type_get_extent(MPI_INT, NULL, &address), MPI_ERR_ARG, "lb");
    CHECK_ERROR(MPI_Type_get_true_extent(MPI_INT, &address, NULL), MPI_ERR_ARG, "true_extent");
    CHECK_ERROR(MPI_Type_get_envelope(MPI_INT, &one, NULL, &one, &one), MPI_ERR_ARG, "num_addresses");
    CHECK_ERROR(MPI_Type_set_name(MPI_INT, NULL), MPI_ERR_ARG, "type_name");
    CHECK_ERROR(MPI_Get_address(&one, NULL), MPI_ERR_ARG, "address");
    CHECK_ERROR(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &one), MPI_ERR_ARG, "status");
    CHECK_ERROR(MPI_Get_elements(&status, MPI_INT, NULL), MPI_ERR_ARG, "count");
    CHECK_ERROR(MPI_Pack(&one, 1, MPI_INT, &address, 8, NULL, comm), MPI_ERR_ARG, "position");
    CHECK_ERROR(MPI_Op_create(NULL, 1, &(MPI_Op){0}), MPI_ERR_ARG, "user_fn");
    CHECK_ERROR(MPI_Op_commutative(MPI_SUM, NULL), MPI_ERR_ARG, "commute");
}

static void bad_numbers(void)
{
    const int two[] = {2, 2}, zero[] = {0, 0}, block[] = {MPI_DISTRIBUTE_BLOCK}, any[] = {MPI_DISTRIBUTE_DFLT_DARG};
    const int ten[] = {10};
    MPI_Datatype type = MPI_FLOAT;
    CHECK_ERROR(MPI_Type_contiguous(-3, MPI_INT, &type), MPI_ERR_COUNT, "-3");
    CHECK_ERROR(MPI_Type_vector(1, -4, 1, MPI_INT, &type), MPI_ERR_ARG, "-4");
    CHECK_ERROR(MPI_Type_indexed(2, (int[]){1, -5}, two, MPI_INT, &type), MPI_ERR_ARG, "-5 of block 1");
    CHECK_ERROR(MPI_Type_create_indexed_block(0, -6, NULL, MPI_INT, &type), MPI_ERR_ARG, "-6");
    CHECK_ERROR(MPI_Type_create_struct(2, two, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DATATYPE_NULL}, &type),
                MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Type_create_subarray(0, two, two, zero, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG, "ndims is 0");
    CHECK_ERROR(MPI_Type_create_subarray(2, two, two, zero, 99, MPI_INT, &type), MPI_ERR_ARG, "order 99");
    CHECK_ERROR(MPI_Type_create_subarray(2, two, (int[]){3, 2}, zero, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "3 of dimension 0 is outside 0..2");
    CHECK_ERROR(MPI_Type_create_subarray(2, two, two, (int[]){1, 0}, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "start 1");
    CHECK_ERROR(MPI_Type_create_darray(2, 2, 1, ten, block, any, two, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_RANK,
                "0..1");
    CHECK_ERROR(MPI_Type_create_darray(3, 0, 1, ten, block, any, two, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "holds 2 processes, but the size is 3");
    CHECK_ERROR(MPI_Type_create_darray(2, 0, 1, ten, block, two, two, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "below 5");
    CHECK_ERROR(MPI_Type_create_darray(2, 0, 1, ten, ten, any, two, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "distribution 10");
    CHECK_ERROR(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG, "39; the limit is 38");
    CHECK_ERROR(MPI_Type_create_f90_real(34, 1, &type), MPI_ERR_ARG, "34");
    CHECK_ERROR(MPI_Type_create_f90_complex(MPI_UNDEFINED, MPI_UNDEFINED, &type), MPI_ERR_ARG, "both");
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG, "3 bytes");
    CHECK_ERROR(MPI_Type_match_size(5, 4, &type), MPI_ERR_ARG, "class 5");
    CHECK_ERROR(MPI_Status_set_elements(&(MPI_Status){0}, MPI_INT, -7), MPI_ERR_COUNT, "-7");
    CHECK(type == MPI_FLOAT);
}

static void overflows(MPI_Comm comm)
{
    const MPI_Count half = 1L << 62, sizes[] = {1L << 32, 1L << 32}, ones[] = {1, 1};
    MPI_Datatype type = MPI_FLOAT, wide;
    CHECK_ERROR(MPI_Type_contiguous_c(half, MPI_INT, &type), MPI_ERR_ARG, "size of 18446744073709551616 bytes");
    CHECK_ERROR(MPI_Type_vector_c(2, 1, half, MPI_INT, &type), MPI_ERR_ARG, "stride 4611686018427387904");
    CHECK_ERROR(MPI_Type_create_hvector_c(half, half, 0, MPI_CHAR, &type), MPI_ERR_ARG, "size");
    CHECK_ERROR(MPI_Type_create_hvector_c(4, 1, -half, MPI_INT, &type), MPI_ERR_ARG, "lower bound");
    CHECK_ERROR(MPI_Type_indexed_c(1, ones, &half, MPI_INT, &type), MPI_ERR_ARG, "displacement");
    CHECK_ERROR(MPI_Type_create_hindexed_c(2, ones, (MPI_Count[]){-half, half}, MPI_INT, &type), MPI_ERR_ARG, "extent");
    CHECK_ERROR(MPI_Type_create_resized_c(MPI_INT, half, half, &type), MPI_ERR_ARG, "upper bound");
    CHECK_ERROR(MPI_Type_create_subarray_c(2, sizes, ones, ones, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "overflows");
    CHECK_ERROR(MPI_Status_set_elements_c(&(MPI_Status){0}, MPI_INT, half), MPI_ERR_COUNT, "overflows");
    CHECK(type == MPI_FLOAT);

    MPI_Type_create_resized_c(MPI_INT, 0, half, &wide);
    MPI_Type_commit(&wide);
    CHECK_ERROR(MPI_Send(&type, 3, wide, 0, 0, comm), MPI_ERR_COUNT, "count 3");
    CHECK_ERROR(MPI_Send_c(&type, half, MPI_INT, 0, 0, comm), MPI_ERR_COUNT, "overflows");
    MPI_Type_free(&wide);
}

static void bad_packing(MPI_Comm comm)
{
    int values[3] = {1, 2, 3}, packed[3] = {0}, position = 4;
    MPI_Aint external_position = 0;
    CHECK_ERROR(MPI_Pack(values, 3, MPI_INT, packed, 12, &position, comm), MPI_ERR_TRUNCATE, "12 bytes at position 4");
    CHECK_ERROR(MPI_Unpack(packed, 12, &position, values, 3, MPI_INT, comm), MPI_ERR_TRUNCATE, "buffer of 12");
    CHECK_ERROR(MPI_Pack(values, -1, MPI_INT, packed, 12, &position, comm), MPI_ERR_COUNT, "-1");
    CHECK_ERROR(MPI_Pack(values, 0, MPI_INT, packed, 3, &position, comm), MPI_ERR_ARG, "4 is outside 0..3");
    CHECK_ERROR(MPI_Pack(NULL, 1, MPI_INT, packed, 12, &position, comm), MPI_ERR_BUFFER, "NULL");
    CHECK_ERROR(MPI_Pack(values, 1, MPI_INT, NULL, 12, &position, comm), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Pack(values, 1, MPI_INT, packed, 12, &position, MPI_COMM_NULL), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Pack_size(-2, MPI_INT, comm, &position), MPI_ERR_COUNT, "-2");
    CHECK_ERROR(MPI_Pack_external("native%s", values, 1, MPI_INT, packed, 12, &external_position),
                MPI_ERR_UNSUPPORTED_DATAREP, "\"native%s\"");
    CHECK_ERROR(MPI_Pack_external("external32", values, 3, MPI_INT, packed, 11, &external_position), MPI_ERR_TRUNCATE,
                "11");
    CHECK(position == 4 && external_position == 0 && packed[1] == 0 && values[0] == 1);
}

static void bad_reductions(void)
{
    int in[2] = {1, 1}, inout[2] = {2, 2};
    MPI_Op op = MPI_SUM;
    MPI_Datatype mixed;
    CHECK_ERROR(MPI_Op_free(&op), MPI_ERR_OP, "MPI_SUM is predefined");
    CHECK_ERROR(MPI_Reduce_local(in, inout, 1, MPI_INT, MPI_OP_NULL), MPI_ERR_OP, "MPI_OP_NULL");
    CHECK_ERROR(MPI_Reduce_local(in, inout, 1, MPI_INT, (MPI_Op)MPI_INT), MPI_ERR_OP, "0x209");
    CHECK_ERROR(MPI_Reduce_local(in, inout, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP, "MPI_REPLACE");
    CHECK_ERROR(MPI_Reduce_local(in, inout, 1, MPI_INT, MPI_NO_OP), MPI_ERR_OP, "MPI_NO_OP");
    CHECK_ERROR(MPI_Reduce_local(MPI_IN_PLACE, inout, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Reduce_local(inout, inout, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "same buffer");
    MPI_Type_create_struct(2, in, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &mixed);
    MPI_Type_commit(&mixed);
    CHECK_ERROR(MPI_Reduce_local(in, inout, 1, mixed, MPI_SUM), MPI_ERR_OP, "mixes");
    MPI_Type_free(&mixed);
    CHECK(op == MPI_SUM && inout[0] == 2);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    bad_handles(comm);
    null_pointers(comm);
    bad_numbers();
    overflows(comm);
    bad_packing(comm);
    bad_reductions();
    CHECK_EQUAL(MPI_Barrier(comm), MPI_SUCCESS);
}
