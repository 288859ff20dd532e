/* Over RDMA, UCX cannot pin a buffer that has a read-only page. It is sent all the same. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST = 2 << 20, SEED = 7 };

static void send_in_every_mode(MPI_Comm comm, const char *source, char *received, int bytes)
{
    int other = 1 - rank_in(comm);
    MPI_Request requests[2];
    for (int mode = 0; mode < 3; mode++) {
        memset(received, 0, (size_t)bytes);
        MPI_Irecv(received, bytes, MPI_BYTE, other, 0, comm, &requests[0]);
        requests[1] = MPI_REQUEST_NULL;
        if (mode == 0)
            MPI_Send(source, bytes, MPI_BYTE, other, 0, comm);
        else if (mode == 1)
            MPI_Ssend(source, bytes, MPI_BYTE, other, 0, comm);
        else
            MPI_Isend(source, bytes, MPI_BYTE, other, 0, comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): one may be null
        CHECK(pattern_holds(received, (size_t)bytes, SEED));
    }
}

static void broadcast(MPI_Comm comm, char *source, char *received, int bytes)
{
    char *buffer = rank_in(comm) == 0 ? source : memset(received, 0, (size_t)bytes);
    MPI_Bcast(buffer, bytes, MPI_BYTE, 0, comm);
    CHECK(pattern_holds(buffer, (size_t)bytes, SEED));
}

static void put(MPI_Comm comm, MPI_Win window, const char *source, char *exposed, int bytes)
{
    int other = 1 - rank_in(comm);
    memset(exposed, 0, (size_t)bytes);
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window);
    MPI_Put(source, bytes, MPI_BYTE, other, 0, bytes, MPI_BYTE, window);
    MPI_Win_unlock(other, window);
    MPI_Barrier(comm);
    CHECK(pattern_holds(exposed, (size_t)bytes, SEED));
}

static void send_all_sizes(MPI_Comm comm, size_t first_read_only, size_t read_only_bytes)
{
    char *source = mmap(NULL, LARGEST, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(source != MAP_FAILED);
    pattern_fill(source, LARGEST, SEED);
    CHECK_EQUAL(mprotect(source + first_read_only, read_only_bytes, PROT_READ), 0);
    char *received = test_allocate(LARGEST, 1);
    MPI_Win window;
    MPI_Win_create(received, LARGEST, 1, MPI_INFO_NULL, comm, &window);
    for (int bytes = 64; bytes <= LARGEST; bytes *= 8) {
        send_in_every_mode(comm, source, received, bytes);
        broadcast(comm, source, received, bytes);
        put(comm, window, source, received, bytes);
    }
    MPI_Win_free(&window);
    free(received);
    munmap(source, LARGEST);
}

void run_test(MPI_Comm comm)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    send_all_sizes(comm, 0, LARGEST);
    send_all_sizes(comm, 2 * page, page); /* neither end shows it */
}
