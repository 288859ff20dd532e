/* File cases. The size is one rank's share. The file lies in the working folder and stays in the page cache, so these
 * time the library and the kernel, and no disk. Libraries differ in whether a close syncs, so no close is timed, and
 * every library syncs before it. */
#include "bench.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROW = 64 }; /* doubles, in each of the two fastest dimensions of a rank's block */

struct shared_file {
    MPI_File handle;
    int descriptor;
    int doubles; /* of one rank */
};

static void write_all(struct run *run, long iterations)
{
    const struct shared_file *file = run->scratch;
    for (long i = 0; i < iterations; i++)
        MPI_File_write_at_all(file->handle, 0, run->out, file->doubles, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void read_all(struct run *run, long iterations)
{
    const struct shared_file *file = run->scratch;
    for (long i = 0; i < iterations; i++)
        MPI_File_read_at_all(file->handle, 0, run->in, file->doubles, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static void open_with_view(struct run *run, int doubles, MPI_Offset displacement, MPI_Datatype filetype)
{
    char name[64];
    struct shared_file *file = run->scratch = new_buffer(sizeof *file);
    file->doubles = doubles;
    snprintf(name, sizeof name, "weft-bench-%d.data", (int)getpid());
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, run->comm);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(run->comm, name, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file->handle);
    file->descriptor = open(name, O_RDWR);
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file->handle, displacement, MPI_DOUBLE, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    write_lines(run->out, run->bytes, (uint64_t)run->rank << 32);
    write_all(run, 1);
}

static void check_and_close(struct run *run)
{
    struct shared_file *file = run->scratch;
    MPI_File_sync(file->handle);
    read_all(run, 1);
    close(file->descriptor);
    MPI_File_close(&file->handle);
    check_lines(run->in, (size_t)file->doubles * sizeof(double), (uint64_t)run->rank << 32);
    free(file);
}

/* The fastest dimension is the first to be cut, as in a Fortran program. */
static void open_array(struct run *run)
{
    int grid[3] = {0}, block[3] = {ROW, ROW, doubles_in(run) / ROW / ROW}, sizes[3], starts[3];
    if (block[2] == 0)
        bench_fail("an array needs at least %zu bytes", sizeof(double) * ROW * ROW);
    MPI_Dims_create(run->size, 3, grid);
    for (int dimension = 0, rest = run->rank; dimension < 3; rest /= grid[dimension++]) {
        sizes[dimension] = grid[dimension] * block[dimension];
        starts[dimension] = rest % grid[dimension] * block[dimension];
    }
    MPI_Datatype filetype;
    MPI_Type_create_subarray(3, sizes, block, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE, &filetype);
    open_with_view(run, ROW * ROW * block[2], 0, filetype);
}

static void open_columns(struct run *run)
{
    MPI_Datatype filetype;
    MPI_Type_vector(doubles_in(run), 1, run->size, MPI_DOUBLE, &filetype);
    open_with_view(run, doubles_in(run), run->rank * (MPI_Offset)sizeof(double), filetype);
}

static void open_contiguous(struct run *run)
{
    MPI_Datatype filetype;
    MPI_Type_dup(MPI_DOUBLE, &filetype);
    open_with_view(run, doubles_in(run), run->rank * (MPI_Offset)sizeof(double) * doubles_in(run), filetype);
}

static void use_system(struct run *run, long iterations, bool writes)
{
    const struct shared_file *file = run->scratch;
    size_t bytes = (size_t)file->doubles * sizeof(double);
    off_t offset = run->rank * (off_t)bytes;
    for (long i = 0; i < iterations; i++)
        if ((writes ? pwrite(file->descriptor, run->out, bytes, offset)
                    : pread(file->descriptor, run->in, bytes, offset)) != (ssize_t)bytes)
            bench_fail("the system did not move %zu bytes at once", bytes);
}

static void plain_write(struct run *run, long iterations)
{
    use_system(run, iterations, true);
}

static void plain_read(struct run *run, long iterations)
{
    use_system(run, iterations, false);
}

#define FILE_CASE(title, text, open, move, bare)                                                                       \
    {                                                                                                                  \
        .name = (title), .meaning = (text), .default_bytes = 16 << 20, .has_sizes = true, .buffers = 1,                \
        .operations = 1, .prepare = (open), .iterate = (move), .finish = check_and_close, .iterate_bare = (bare)       \
    }

const struct bench_case file_cases[] = {
    FILE_CASE("write-array", "one collective write of the blocks of a 3-D array", open_array, write_all, NULL),
    FILE_CASE("read-array", "one collective read of them", open_array, read_all, NULL),
    FILE_CASE("write-columns", "one collective write of interleaved doubles", open_columns, write_all, NULL),
    FILE_CASE("read-columns", "one collective read of them", open_columns, read_all, NULL),
    FILE_CASE("write-whole", "one collective write of a piece for each rank", open_contiguous, write_all, plain_write),
    FILE_CASE("read-whole", "one collective read of them", open_contiguous, read_all, plain_read),
    {0},
};
