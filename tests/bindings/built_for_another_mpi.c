/* Built against MPICH's or Open MPI's own header: each kind of value that differs between the ABIs goes in and comes
 * back. */
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static void check_own_splits(MPI_Comm comm)
{
    MPI_Comm near;
    int likeness;
#if defined MPICH
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Comm_split_type(comm, MPIX_COMM_TYPE_NEIGHBORHOOD, 0, hints, &near);
    CHECK(near == MPI_COMM_NULL);
    MPI_Info_set(hints, "nbhd_common_dirname", ".");
    MPI_Comm_split_type(comm, MPIX_COMM_TYPE_NEIGHBORHOOD, 0, hints, &near);
#elif defined OPEN_MPI
    MPI_Comm_split_type(comm, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &near);
#else
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &near);
#endif
    MPI_Comm_compare(near, comm, &likeness);
    CHECK(likeness == MPI_CONGRUENT);
}

static void check_own_datatypes(void)
{
    MPI_Aint lb, extent, address;
    MPI_Datatype pairs, halves, part;
    MPI_Type_create_hvector(2, 1, 12, MPI_DOUBLE_INT, &pairs);
    MPI_Type_get_extent(pairs, &lb, &extent);
#if defined MPICH
    CHECK(extent == 28);
#elif defined OPEN_MPI
    CHECK(extent == 32);
#endif
#ifdef MPIX_C_FLOAT16
    MPI_Datatype half = MPIX_C_FLOAT16;
#else
    MPI_Datatype half = MPI_SHORT;
#endif
    MPI_Type_contiguous(3, half, &halves);
    MPI_Type_get_contents(halves, 1, 0, 1, &(int){0}, NULL, &part);
    MPI_Type_get_extent(part, &lb, &extent);
    CHECK(part == half && extent == 2);
    MPI_Get_address(MPI_IN_PLACE, &address);
    CHECK(address == (MPI_Aint)MPI_IN_PLACE);
}

static void multiply(void *in, void *inout, int *count,
                     MPI_Datatype *type) /* NOLINT(readability-non-const-parameter) */
{
    CHECK(*type == MPI_INT && *count == 1);
    *(int *)inout *= *(int *)in;
}

int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    static char room[2 * (sizeof(int) + MPI_BSEND_OVERHEAD)];
    int rank, value, count, flag, *attribute, keyval;
    void *detached;
    MPI_Status status;
    MPI_Op op;
    MPI_Comm copy;
    MPI_File file;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &value);
    MPI_Get_library_version(version, &count);
    CHECK(value == MPI_THREAD_MULTIPLE && strstr(version, "Weft") && count < MPI_MAX_LIBRARY_VERSION_STRING);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    CHECK(count == 3);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(&rank, 1, MPI_INT, rank, 3, MPI_COMM_WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(status.MPI_SOURCE == rank && status.MPI_TAG == 3 && count == sizeof value);
    MPI_Buffer_detach(&detached, &count);
    CHECK(detached == room && count == sizeof room);
    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);

    value = rank + 1;
    MPI_Op_create(multiply, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    CHECK(value == 6 && op == MPI_OP_NULL);

    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_get_attr(copy, keyval, &attribute, &flag);
    MPI_Comm_compare(copy, MPI_COMM_WORLD, &value);
    CHECK(flag && attribute == &rank && value == MPI_CONGRUENT);

    check_own_splits(copy);
    check_own_datatypes();
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(copy)) == copy && MPI_Type_f2c(MPI_Type_c2f(MPI_INT)) == MPI_INT);

    /* In the standard ABI, 19 stands for the default length of a block. */
    MPI_Datatype dealt;
    int integers[8];
    MPI_Type_create_darray(2, 0, 1, (int[]){30}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){19}, (int[]){2}, MPI_ORDER_C,
                           MPI_BYTE, &dealt);
    MPI_Type_size(dealt, &count);
    MPI_Type_get_contents(dealt, 8, 0, 1, integers, NULL, &(MPI_Datatype){0});
    CHECK(count == 19 && integers[4] == MPI_DISTRIBUTE_CYCLIC && integers[5] == 19 && integers[7] == MPI_ORDER_C);

    MPI_Error_class(MPI_File_open(copy, "no such file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), &value);
    CHECK(value == MPI_ERR_NO_SUCH_FILE && file == MPI_FILE_NULL);
    return MPI_Finalize();
}
