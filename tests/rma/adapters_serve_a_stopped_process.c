/* Over RDMA, puts, gets and the fetch of a large message need nothing of the other process. Runs in the guest alone. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES = 1 << 20, BLOCK = 2048, BLOCKS = 8 };

static const char constants[BYTES / 4] = {1, 2, 3}; /* which cannot be registered for writing */

static void await_stop(int pid)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    for (FILE *stat; state != 'T'; fclose(stat)) {
        sleep_milliseconds(10);
        CHECK((stat = fopen(path, "r")) && fscanf(stat, "%*d (%*[^)]) %c", &state) == 1);
    }
}

static void move_both_ways(MPI_Win window, const char *out, int count, MPI_Datatype type, int bytes, bool flushes)
{
    char *back = test_allocate(BYTES, 1);
    MPI_Put(out, bytes, MPI_BYTE, 1, 8, count, type, window);
    if (flushes)
        MPI_Win_flush(1, window);
    MPI_Get(back, bytes, MPI_BYTE, 1, 8, count, type, window);
    MPI_Win_flush(1, window);
    CHECK(memcmp(out, back, (size_t)bytes) == 0);
    free(back);
}

static void access_stopped(MPI_Win window, char *out, bool is_ordered)
{
    MPI_Datatype strided;
    MPI_Type_vector(BLOCKS, BLOCK, 2 * BLOCK, MPI_BYTE, &strided);
    MPI_Type_commit(&strided);
    move_both_ways(window, constants, sizeof constants, MPI_BYTE, sizeof constants, !is_ordered);
    for (int bytes = 8; bytes <= BYTES / 2; bytes *= 4) {
        pattern_fill(out, (size_t)bytes, (uint64_t)bytes);
        move_both_ways(window, out, bytes, MPI_BYTE, bytes, !is_ordered);
    }
    pattern_fill(out, (size_t)BLOCKS * BLOCK, 5);
    move_both_ways(window, out, 1, strided, BLOCKS * BLOCK, !is_ordered);
    MPI_Type_free(&strided);
}

static void check_window(MPI_Comm comm, int pid, bool is_allocated, bool is_ordered)
{
    char *memory, *out = test_allocate(BYTES, 1);
    MPI_Win window;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_ordered", is_ordered ? "true" : "false");
    if (is_allocated)
        MPI_Win_allocate(BYTES, 1, info, comm, &memory, &window);
    else
        MPI_Win_create(memory = out, BYTES, 1, info, comm, &window);
    MPI_Win_lock_all(is_allocated ? 0 : MPI_MODE_NOCHECK, window);
    MPI_Barrier(comm);
    if (rank_in(comm) == 0) {
        kill(pid, SIGSTOP);
        await_stop(pid);
        access_stopped(window, out, is_ordered);
        kill(pid, SIGCONT);
    }
    MPI_Win_unlock_all(window);
    MPI_Barrier(comm);
    CHECK(rank_in(comm) == 0 || pattern_holds(memory + 8, BLOCK, 5));
    MPI_Win_free(&window);
    MPI_Info_free(&info);
    free(out);
}

static void check_message(MPI_Comm comm, int pid)
{
    char *data = test_allocate(BYTES, 1);
    if (rank_in(comm) == 1) {
        MPI_Request request;
        pattern_fill(data, BYTES, 9);
        MPI_Isend(data, BYTES, MPI_BYTE, 0, 0, comm, &request);
        kill(pid, SIGSTOP);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(constants, sizeof constants, MPI_BYTE, 0, 0, comm);
    } else {
        await_stop(pid);
        MPI_Recv(data, BYTES, MPI_BYTE, 1, 0, comm, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data, BYTES, 9));
        kill(pid, SIGCONT);
        MPI_Recv(data, BYTES, MPI_BYTE, 1, 0, comm, MPI_STATUS_IGNORE);
        CHECK(memcmp(data, constants, sizeof constants) == 0);
    }
    free(data);
}

void run_test(MPI_Comm comm)
{
    const char *transports = getenv("UCX_TLS");
    if (!getenv("RDMA_GUEST") || !transports || !strstr(transports, "rc_verbs"))
        exit(77);
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, comm);
    for (int kind = 0; kind < 4; kind++)
        check_window(comm, pid, kind % 2, kind / 2);
    check_message(comm, pid);
}
