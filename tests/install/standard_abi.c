/* Relies on what the standard ABI fixes: handles, constants, sentinels, callbacks and the layout of a status.
 * standard_abi.sh compiles it with another library's mpi.h. */
#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition)

static void check(int holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "FAILED: %s\n", condition);
        exit(EXIT_FAILURE);
    }
}

static void check_messages(int rank, int size)
{
    double sent[6] = {rank, -1, rank + 0.25, -1, rank + 0.5, -1}, received[3];
    int previous = (rank + size - 1) % size, count;
    MPI_Datatype every_other;
    MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    MPI_Irecv(received, 3, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(sent, 1, every_other, (rank + 1) % size, 7, MPI_COMM_WORLD, &requests[2]);
    MPI_Waitall(3, requests, statuses);
    MPI_Get_count(&statuses[1], MPI_DOUBLE, &count);
    CHECK(statuses[1].MPI_SOURCE == previous && statuses[1].MPI_TAG == 7 && count == 3);
    CHECK(received[2] == previous + 0.5 && requests[1] == MPI_REQUEST_NULL);
    MPI_Type_free(&every_other);
    CHECK(every_other == MPI_DATATYPE_NULL);

    MPI_Recv(received, 3, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, statuses);
    CHECK(statuses[0].MPI_SOURCE == MPI_PROC_NULL && statuses[0].MPI_TAG == MPI_ANY_TAG);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*count == 1 && *type == MPI_INT);
    *(int *)inout += *(int *)in;
}

static void check_collectives(int rank, int size)
{
    struct {
        double value;
        int rank;
    } best = {rank, rank};
    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    CHECK(best.rank == size - 1);

    MPI_Op op;
    int sum;
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
    CHECK(sum == size * (size - 1) / 2);
    MPI_Op_free(&op);

    MPI_Comm first;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : MPI_UNDEFINED, 0, &first);
    CHECK((first != MPI_COMM_NULL) == (rank == 0));
    if (rank == 0)
        MPI_Comm_free(&first);
}

static void check_window(int rank, int size)
{
    int *counter;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
    *counter = 0;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Accumulate(&size, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(*counter == (rank == 0 ? size * size : 0));
    MPI_Win_free(&window);
}

static void check_environment(int size)
{
    int major, minor, found, *largest_tag, error_class;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found);
    CHECK(found && *largest_tag >= 32767);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Send(&size, 1, MPI_INT, size, 0, MPI_COMM_WORLD), &error_class);
    CHECK(error_class == MPI_ERR_RANK);
}

int main(int argc, char **argv)
{
    int provided, rank, size, length;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    check_messages(rank, size);
    check_collectives(rank, size);
    check_window(rank, size);
    check_environment(size);

    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &length);
    if (rank == 0)
        printf("%d ranks on %s\n", size, library);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
