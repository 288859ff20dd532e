/* Here every file seems to be on an NFS that cannot allocate room, and each write must lie within a lock. */
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { COUNT = 1000, HOLE_BYTES = 1 << 20 };

int fstatfs(int descriptor, struct statfs *system) /* NOLINT(readability-inconsistent-*) */
{
    int result = (int)syscall(SYS_fstatfs, descriptor, system);
    system->f_type = NFS_SUPER_MAGIC;
    return result;
}

int fallocate(int descriptor, int mode, off_t at, off_t bytes) /* NOLINT(readability-inconsistent-*) */
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && status.st_nlink == 0) /* the library's shared memory */
        return (int)syscall(SYS_fallocate, descriptor, mode, at, bytes);
    errno = EOPNOTSUPP;
    return -1;
}

/* Whether that descriptor has a write lock on the byte: such a lock is in the way of any owner but itself. */
static bool holds_lock(int descriptor, off_t at)
{
    struct flock for_process = {.l_type = F_RDLCK, .l_start = at, .l_len = 1}, for_descriptor = for_process;
    CHECK(fcntl(descriptor, F_GETLK, &for_process) == 0 && fcntl(descriptor, F_OFD_GETLK, &for_descriptor) == 0);
    return for_process.l_type == F_WRLCK && for_descriptor.l_type == F_UNLCK;
}

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t at) /* NOLINT(readability-inconsistent-*) */
{
    CHECK(holds_lock(descriptor, at) && holds_lock(descriptor, at + (off_t)bytes - 1));
    return syscall(SYS_pwrite64, descriptor, data, bytes, at);
}

static void check_numbers(MPI_File file, MPI_Comm comm, int rows)
{
    size_t bytes;
    int *contents = scratch_contents(file, comm, &bytes);
    CHECK_EQUAL(bytes, (size_t)(rows * size_of(comm)) * sizeof(int));
    for (int i = 0; i < rows * size_of(comm); i++)
        CHECK_EQUAL(contents[i], i);
    free(contents);
}

static void every_form_locks(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), rows[5][COUNT];
    for (int i = 0; i < 5 * COUNT; i++)
        rows[i / COUNT][i % COUNT] = i * size + rank;
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_Datatype column;
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, column, "native", MPI_INFO_NULL);

    MPI_Request request;
    MPI_File_write_all(file, rows[0], COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite(file, rows[1], COUNT, MPI_INT, &request);
    MPI_File_write(file, rows[2], COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_set_atomicity(file, true);
    MPI_File_write(file, rows[3], COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, rows[4], COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    check_numbers(file, comm, 5 * COUNT);
    MPI_File_close(&file);
    MPI_Type_free(&column);
}

static void a_write_only_file_is_preallocated(MPI_Comm comm)
{
    char name[NAME_BYTES];
    MPI_File file;
    scratch_name(comm, name);
    CHECK_SUCCESS(
        MPI_File_open(comm, name, MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    CHECK_SUCCESS(
        MPI_File_write_at_all(file, HOLE_BYTES, "kept", rank_in(comm) == 0 ? 4 : 0, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_SUCCESS(MPI_File_preallocate(file, 2 * HOLE_BYTES + 1));
    CHECK_SUCCESS(MPI_File_preallocate(file, 10));
    size_t bytes;
    char *contents = scratch_contents(file, comm, &bytes);
    CHECK(bytes == 2 * HOLE_BYTES + 1 && strcmp(contents + HOLE_BYTES, "kept") == 0);
    free(contents);
    int descriptor = open(name, O_RDONLY);
    CHECK_EQUAL(lseek(descriptor, 0, SEEK_HOLE), bytes);
    close(descriptor);
    CHECK_SUCCESS(MPI_File_close(&file));
}

void run_test(MPI_Comm comm)
{
    every_form_locks(comm);
    a_write_only_file_is_preallocated(comm);
}
