/* A collective read takes from the system about what the ranks want, however they lie. All ranks are threads here, so
 * that they see the same counts. */
#include "scratch.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { COUNT = 64, MIB = 1 << 20 };

static _Atomic size_t bytes_read, reads;

ssize_t pread(int descriptor, void *data, size_t bytes, off_t at) /* NOLINT(readability-inconsistent-*) */
{
    bytes_read += bytes;
    reads++;
    return syscall(SYS_pread64, descriptor, data, bytes, at);
}

static void write_and_read(MPI_Comm comm, MPI_Aint stride, MPI_Offset spacing)
{
    int rank = rank_in(comm), values[COUNT], back[COUNT];
    pattern_fill(values, sizeof values, (uint64_t)rank);
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, stride, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank * spacing, MPI_INT, spaced, "native", MPI_INFO_NULL);
    bytes_read = reads = 0;
    MPI_File_write_at_all(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, back, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(back, sizeof back, (uint64_t)rank));
    CHECK_EQUAL(bytes_read, (size_t)size_of(comm) * sizeof back);
    MPI_File_close(&file);
    MPI_Type_free(&spaced);
}

void run_test(MPI_Comm comm)
{
    write_and_read(comm, MIB, sizeof(int));
    write_and_read(comm, MIB, MIB / size_of(comm));
    write_and_read(comm, MIB / 32, MIB / 32 / size_of(comm));

    /* With no gaps, an aggregator reads it all at once. */
    write_and_read(comm, size_of(comm) * (MPI_Aint)sizeof(int), sizeof(int));
    CHECK_EQUAL(reads, 1);
}
