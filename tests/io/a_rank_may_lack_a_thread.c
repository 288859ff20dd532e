/* When one rank cannot start a thread, a nonblocking collective fails on all, and still does not wait for the others.
 */
#include "scratch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static _Thread_local bool has_no_threads_left;

/* NOLINTNEXTLINE(readability-inconsistent-*) */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    if (has_no_threads_left)
        return EAGAIN;
    __typeof__(pthread_create) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    return create(thread, attributes, run, argument);
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), wrong = -1;
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_Request requests[2];
    has_no_threads_left = rank == 1;

    if (rank == 1) {
        for (int i = 0; i < 2; i++)
            CHECK_ERROR(MPI_File_iwrite_at_all(file, 100, &wrong, 1, MPI_INT, &requests[i]), MPI_ERR_OTHER,
                        "weft-file");
        MPI_Barrier(comm);
        CHECK_ERROR(MPI_File_write_ordered_begin(file, &wrong, 1, MPI_INT), MPI_ERR_OTHER, "weft-file");
    } else {
        MPI_Barrier(comm);
        for (int i = 0; i < 2; i++)
            CHECK_SUCCESS(MPI_File_iwrite_at_all(file, 100, &wrong, 1, MPI_INT, &requests[i]));
        for (int i = 0; i < 2; i++)
            CHECK_ERROR(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPI_ERR_OTHER, "on rank 1: cannot start the thread");
        CHECK_SUCCESS(MPI_File_write_ordered_begin(file, &wrong, 1, MPI_INT));
        CHECK_ERROR(MPI_File_write_ordered_end(file, &wrong, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "on rank 1");
    }

    /* An independent access needs no thread. */
    CHECK_SUCCESS(MPI_File_iwrite_at(file, rank, &rank, 1, MPI_INT, &requests[0]));
    CHECK_SUCCESS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));

    has_no_threads_left = false;
    int back = -1;
    CHECK_SUCCESS(MPI_File_iread_at_all(file, rank, &back, 1, MPI_INT, &requests[0]));
    CHECK_SUCCESS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    CHECK_EQUAL(back, rank);
    size_t bytes;
    free(scratch_contents(file, comm, &bytes));
    CHECK_EQUAL(bytes, (size_t)size_of(comm) * sizeof(int));
    CHECK_SUCCESS(MPI_File_close(&file));
}
