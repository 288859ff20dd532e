/* external32 and registered representations change the bytes, the places and the counts as the standard says. */
#include "scratch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void external32_is_big_endian(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_Datatype column;
    MPI_Type_create_subarray(2, (int[]){3, size}, (int[]){3, 1}, (int[]){0, rank}, MPI_ORDER_C, MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, 0, MPI_LONG, column, "external32", MPI_INFO_NULL);
    MPI_Aint extent;
    MPI_File_get_type_extent(file, column, &extent);
    CHECK_EQUAL(extent, 3 * size * 4);

    long values[] = {rank, 256 + rank, -1}, back[4] = {7, 7, 7, 7};
    MPI_Status status;
    MPI_File_write_all(file, values, 3, MPI_LONG, &status);
    CHECK_EQUAL(count_in(&status, MPI_LONG), 3);
    size_t bytes;
    unsigned char *contents = scratch_contents(file, comm, &bytes);
    CHECK_EQUAL(bytes, extent);
    CHECK(memcmp(contents + 4 * (size_t)(size + rank), (unsigned char[]){0, 0, 1, (unsigned char)rank}, 4) == 0);
    free(contents);

    /* The file ends inside the second pair. */
    MPI_Datatype pair;
    int elements;
    MPI_Type_contiguous(2, MPI_LONG, &pair);
    MPI_Type_commit(&pair);
    MPI_File_read_at_all(file, 0, back, 2, pair, &status);
    MPI_Get_elements(&status, pair, &elements);
    CHECK(elements == 3 && memcmp(back, values, sizeof values) == 0 && back[3] == 7);

    /* One rank's value does not fit, so no rank writes. */
    long wide[] = {5, 5, rank == size - 1 ? 1L << 32 : 5};
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write_at_all(file, 0, wide, 3, MPI_LONG, &status), MPI_ERR_CONVERSION, "4294967296");
    CHECK_ERROR(MPI_File_write_at(file, 0, &(long){1L << 33}, 1, MPI_LONG, &status), MPI_ERR_CONVERSION, "8589934592");
    CHECK_SUCCESS(MPI_File_read_at_all(file, 0, back, 3, MPI_LONG, &status));
    CHECK(memcmp(back, values, sizeof values) == 0);
    MPI_Type_free(&pair);
    MPI_Type_free(&column);
    MPI_File_close(&file);
}

/* Ints are stored as doubles. */
static int extent_of(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    *extent = sizeof(double);
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int widen(void *memory, MPI_Datatype type, MPI_Count count, void *stored, MPI_Offset position, void *state)
{
    (void)type, (void)state;
    for (MPI_Count i = 0; i < count; i++)
        ((double *)stored)[i] = ((int *)memory)[position + i];
    return ((int *)memory)[position] < 0 ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static _Thread_local int narrowings;

static int narrow(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state)
{
    narrowings++;
    (void)type, (void)state;
    for (int i = 0; i < count; i++)
        ((int *)memory)[position + i] = (int)((double *)stored)[i];
    return MPI_SUCCESS;
}

static void register_both(void)
{
    CHECK_SUCCESS(MPI_Register_datarep_c("widening", MPI_CONVERSION_FN_NULL_C, widen, extent_of, NULL));
    CHECK_SUCCESS(MPI_Register_datarep("narrowing", narrow, MPI_CONVERSION_FN_NULL, extent_of, NULL));
    CHECK_ERROR(MPI_Register_datarep("native", narrow, MPI_CONVERSION_FN_NULL, extent_of, NULL), MPI_ERR_DUP_DATAREP,
                "native");
}

static void registered_functions_run(MPI_Comm comm)
{
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, register_both);
    int rank = rank_in(comm), back = -1;
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "widening", MPI_INFO_NULL);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    size_t bytes;
    double *contents = scratch_contents(file, comm, &bytes);
    CHECK(bytes == (size_t)size_of(comm) * sizeof(double) && contents[rank] == rank);
    free(contents);

    MPI_Count extent;
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write_all(file, &(int){rank - 1}, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION,
                "widening");
    CHECK_ERROR(MPI_File_get_type_extent_c(file, MPI_FLOAT, &extent), MPI_ERR_CONVERSION, "MPI_FLOAT");
    CHECK_SUCCESS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "narrowing", MPI_INFO_NULL));
    CHECK_SUCCESS(MPI_File_read_at(file, rank, &back, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQUAL(back, rank);

    /* A nonblocking read converts on the rank's own thread too. */
    MPI_Request request;
    CHECK_SUCCESS(MPI_File_iread_at_all(file, size_of(comm) - 1, &back, 1, MPI_INT, &request));
    CHECK_SUCCESS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(back == size_of(comm) - 1 && narrowings == 2);
    MPI_File_close(&file);
}

void run_test(MPI_Comm comm)
{
    external32_is_big_endian(comm);
    registered_functions_run(comm);
}
