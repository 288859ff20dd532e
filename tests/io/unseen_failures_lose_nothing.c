/* A failure that the program had no chance to see, or may not have looked at, comes up later and misplaces no data. */
#include "scratch.h"

#include <stdlib.h>

static MPI_File open_full_device(MPI_Comm comm)
{
    MPI_File file;
    CHECK_SUCCESS(MPI_File_open(comm, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    return file;
}

static MPI_Request start_write(MPI_File file)
{
    static const int value = 1;
    MPI_Request request;
    CHECK_SUCCESS(MPI_File_iwrite_at(file, 0, &value, 1, MPI_INT, &request));
    return request;
}

static void freed_writes_fail_sync_or_close(MPI_Comm comm)
{
    MPI_File file = open_full_device(comm);
    MPI_Request request = start_write(file);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full");
    CHECK_SUCCESS(MPI_File_write_at_all_begin(file, 0, &request, 1, MPI_BYTE));
    CHECK_ERROR(MPI_File_write_at_all_end(file, &request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full");
    CHECK_SUCCESS(MPI_File_sync(file));

    if (rank_in(comm) == 1) {
        request = start_write(file);
        MPI_Request_free(&request);
        request = start_write(file);
        MPI_Request_free(&request);
        request = start_write(file);
        CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full");
    }
    CHECK_ERROR(MPI_File_sync(file), MPI_ERR_NO_SPACE, "2 nonblocking writes");
    CHECK_SUCCESS(MPI_File_sync(file));

    if (rank_in(comm) == 0) {
        request = start_write(file);
        MPI_Request_free(&request);
    }
    CHECK_ERROR(MPI_File_close(&file), MPI_ERR_NO_SPACE, "nobody waited");
}

/* Unlike scratch_open(), it leaves the default handler. */
static MPI_File open_unguarded(MPI_Comm comm)
{
    char name[NAME_BYTES];
    MPI_File file;
    scratch_name(comm, name);
    CHECK_SUCCESS(
        MPI_File_open(comm, name, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    return file;
}

static void check_ranks_in_order(MPI_File file, MPI_Comm comm)
{
    size_t bytes;
    int *contents = scratch_contents(file, comm, &bytes);
    CHECK_EQUAL(bytes, (size_t)size_of(comm) * sizeof(int));
    for (int rank = 0; rank < size_of(comm); rank++)
        CHECK_EQUAL(contents[rank], rank);
    free(contents);
}

static void a_refused_view_stops_writes(MPI_Comm comm)
{
    int rank = rank_in(comm), wrong = -1;
    MPI_Offset place = rank * (MPI_Offset)sizeof(int);
    MPI_File file = open_unguarded(comm);
    MPI_Request request;
    CHECK_ERROR(MPI_File_set_view(file, rank == 1 ? -4 : place, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG,
                "-4");
    CHECK_ERROR(MPI_File_write_all(file, &wrong, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, "MPI_File_set_view");
    CHECK_ERROR(MPI_File_write_at(file, 100, &wrong, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, "-4");
    CHECK_ERROR(MPI_File_iwrite_shared(file, &wrong, 1, MPI_INT, &request), MPI_ERR_IO, "MPI_File_set_view");
    CHECK_SUCCESS(MPI_File_set_view(file, place, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_SUCCESS(MPI_File_write_all(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    check_ranks_in_order(file, comm);

    /* A program that asks for errors keeps its view. */
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_set_view(file, -4, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG, "-4");
    CHECK_SUCCESS(MPI_File_write_at(file, 0, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    check_ranks_in_order(file, comm);
    CHECK_SUCCESS(MPI_File_close(&file));
}

static void a_refused_seek_stops_writes_at_its_pointer(MPI_Comm comm)
{
    int rank = rank_in(comm), wrong = -1;
    MPI_File file = open_unguarded(comm);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    CHECK_ERROR(MPI_File_seek(file, -7, MPI_SEEK_SET), MPI_ERR_ARG, "-7");
    CHECK_ERROR(MPI_File_seek_shared(file, -8, MPI_SEEK_SET), MPI_ERR_ARG, "-8");
    CHECK_SUCCESS(MPI_File_seek(file, 100, MPI_SEEK_CUR));
    CHECK_ERROR(MPI_File_write(file, &wrong, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, "-7");
    CHECK_ERROR(MPI_File_write_ordered(file, &wrong, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, "-8");
    CHECK_SUCCESS(MPI_File_write_at(file, rank, &wrong, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_SUCCESS(MPI_File_seek(file, rank, MPI_SEEK_SET));
    CHECK_SUCCESS(MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    check_ranks_in_order(file, comm);
    CHECK_SUCCESS(MPI_File_close(&file));
}

void run_test(MPI_Comm comm)
{
    freed_writes_fail_sync_or_close(comm);
    a_refused_view_stops_writes(comm);
    a_refused_seek_stops_writes_at_its_pointer(comm);
}
