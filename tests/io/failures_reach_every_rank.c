/* When the system fails one rank, every rank of a collective call learns why. Short writes are carried on. */
#include "scratch.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COUNT = 100000, LONGEST_WRITE = 30000 };

static _Atomic off_t room = INT64_MAX;
static _Thread_local int sync_error;

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t at) /* NOLINT(readability-inconsistent-*) */
{
    if (at >= room) {
        errno = EDQUOT;
        return -1;
    }
    return syscall(SYS_pwrite64, descriptor, data, bytes < LONGEST_WRITE ? bytes : LONGEST_WRITE, at);
}

int fsync(int descriptor) /* NOLINT(readability-inconsistent-*) */
{
    (void)descriptor;
    errno = sync_error;
    return sync_error ? -1 : 0;
}

static int close_with_failing_sync(MPI_Comm comm, int mode, const char *syncs_on_close)
{
    char name[NAME_BYTES];
    MPI_Info hints;
    MPI_File file;
    scratch_name(comm, name);
    MPI_Info_create(&hints);
    if (syncs_on_close)
        MPI_Info_set(hints, "mpix_sync_on_close", syncs_on_close);
    CHECK_SUCCESS(MPI_File_open(comm, name, mode | MPI_MODE_CREATE, hints, &file));
    MPI_Info_free(&hints);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_SUCCESS(MPI_File_write_ordered(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    int code = MPI_File_close(&file);
    if (rank_in(comm) == 0)
        unlink(name);
    return code;
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), *data = test_allocate(COUNT, sizeof(int));
    for (int i = 0; i < COUNT; i++)
        data[i] = i * size + rank;
    MPI_File file = scratch_open(comm, HINTS("cb_buffer_size", "65536"));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_Datatype column;
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, column, "native", MPI_INFO_NULL);
    CHECK_SUCCESS(MPI_File_write_at_all(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    size_t bytes;
    int *contents = scratch_contents(file, comm, &bytes);
    for (int i = 0; i < COUNT * size; i++)
        CHECK(contents[i] == i);

    MPI_Request request;
    room = (off_t)bytes - LONGEST_WRITE;
    MPI_Barrier(comm);
    CHECK_ERROR(MPI_File_write_at_all(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_QUOTA, "quota");
    CHECK_ERROR(MPI_File_write_at_all(file, rank == 1 ? COUNT : 0, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_QUOTA,
                "scratch");
    CHECK_SUCCESS(MPI_File_iwrite_at_all(file, 0, data, COUNT, MPI_INT, &request));
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_QUOTA, "quota");
    sync_error = rank == size - 1 ? EIO : 0;
    CHECK_ERROR(MPI_File_sync(file), MPI_ERR_IO, "cannot sync");
    CHECK_SUCCESS(MPI_File_close(&file)); /* which deletes it, and so has nothing to keep */
    CHECK_ERROR(close_with_failing_sync(comm, MPI_MODE_WRONLY, NULL), MPI_ERR_IO, "cannot sync");
    CHECK_ERROR(close_with_failing_sync(comm, MPI_MODE_RDWR, "true"), MPI_ERR_IO, "cannot sync");
    CHECK_SUCCESS(close_with_failing_sync(comm, MPI_MODE_WRONLY, "false"));

    CHECK_SUCCESS(MPI_File_open(comm, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write(file, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full");
    MPI_File_close(&file);
    MPI_Type_free(&column);
    free(contents);
    free(data);
}
