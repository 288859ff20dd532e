/* Like AWS's srd, UCX here agrees to wake a sleeper and never does. */
#include "harness.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <ucp/api/ucp.h>

void ucp_context_print_info(ucp_context_h context, FILE *stream)
{
    (void)context;
    fputs("#      resource 0  :  md 0  dev 0  flags -- srd/efa_0:1\n", stream);
}

ucs_status_t ucp_worker_get_efd(ucp_worker_h worker, int *fd)
{
    (void)worker;
    *fd = eventfd(0, EFD_CLOEXEC);
    return UCS_OK;
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), value = 0;
    volatile int *flag;
    MPI_Win window;
    MPI_Win_allocate(sizeof *flag, 1, MPI_INFO_NULL, comm, &flag, &window);
    *flag = 0;
    MPI_Barrier(comm);
    if (rank == 0) {
        sleep_milliseconds(200);
        MPI_Ssend(&(int){7}, 1, MPI_INT, 1, 0, comm);
        sleep_milliseconds(200);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(&(int){1}, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_unlock(1, window);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, 7);
        while (!*flag) /* the helper must answer */
            sleep_milliseconds(10);
    }
    MPI_Win_free(&window);
}
