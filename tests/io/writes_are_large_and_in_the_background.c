/* Fine columns reach the system as whole stripes. A nonblocking write ends while nobody calls MPI, and messages flow
 * while it is stuck. All ranks are threads here, so that they see the same counts. */
#include "scratch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STRIPE = 65536, STRIPES = 32 };

static _Atomic int writes, whole_stripes;
static _Atomic bool is_stuck;

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t at) /* NOLINT(readability-inconsistent-*) */
{
    while (is_stuck)
        sleep_milliseconds(1);
    whole_stripes += at % STRIPE == 0 && bytes == STRIPE;
    writes++;
    return syscall(SYS_pwrite64, descriptor, data, bytes, at);
}

void run_test(MPI_Comm comm)
{
    int size = size_of(comm), count = STRIPE * STRIPES / size, sum = 0;
    char *data = test_allocate((size_t)count, 1);
    MPI_File file = scratch_open(comm, HINTS("striping_unit", "65536", "cb_buffer_size", "100000"));
    MPI_Datatype column;
    MPI_Type_create_resized(MPI_CHAR, 0, size, &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, STRIPE / 2 + rank_in(comm), MPI_CHAR, column, "native", MPI_INFO_NULL);

    MPI_Request request;
    is_stuck = true;
    MPI_Barrier(comm);
    MPI_File_iwrite_all(file, data, count, MPI_CHAR, &request);
    sleep_milliseconds(20);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(sum == size && writes == 0);
    MPI_Barrier(comm);
    is_stuck = false;
    while (writes < STRIPES + 1)
        sleep_milliseconds(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(writes, STRIPES + 1);
    CHECK_EQUAL(whole_stripes, STRIPES - 1);
    MPI_File_close(&file);
    MPI_Type_free(&column);
    free(data);
}
