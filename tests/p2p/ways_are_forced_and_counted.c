/* Under WEFT_WAYS, each kind of transfer that the way can carry takes it and no other, and its data arrives. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MEDIUM = 40 * 1000, LARGE = 1200 * 1000, PARTITIONS = 4, SKIP = 77 };
enum use { MEDIUM_MESSAGE = 1, LARGE_MESSAGE = 2, PARTITIONED = 4, WINDOW = 8 };

static const struct {
    const char *name;
    int uses;
} ways[] = {
    {"eager", MEDIUM_MESSAGE},
    {"staged", 0},
    {"mapped", MEDIUM_MESSAGE | LARGE_MESSAGE | PARTITIONED | WINDOW},
    {"kernel", MEDIUM_MESSAGE | LARGE_MESSAGE | PARTITIONED | WINDOW},
    {"fetch", LARGE_MESSAGE},
    {"stripes", LARGE_MESSAGE},
    {"rdma", WINDOW},
    {"packets", LARGE_MESSAGE | PARTITIONED | WINDOW},
};

enum { WAYS = sizeof ways / sizeof *ways };

static void send_message(MPI_Comm comm, char *data, int bytes)
{
    if (rank_in(comm) == 0)
        MPI_Send(data, bytes, MPI_BYTE, 1, 0, comm);
    else
        MPI_Recv(data, bytes, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
}

/* The middle plane of three, which has no gaps although its extent is the whole array's. */
static void send_plane(MPI_Comm comm, char *data, int bytes)
{
    MPI_Datatype plane;
    MPI_Type_create_subarray(2, (int[]){3, bytes}, (int[]){1, bytes}, (int[]){1, 0}, MPI_ORDER_C, MPI_BYTE, &plane);
    MPI_Type_commit(&plane);
    char *array = (char *)((uintptr_t)data - (uintptr_t)bytes);
    if (rank_in(comm) == 0)
        MPI_Send(array, 1, plane, 1, 0, comm);
    else
        MPI_Recv(array, 1, plane, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Type_free(&plane);
}

static void send_partitions(MPI_Comm comm, char *data, int bytes)
{
    MPI_Request request;
    if (rank_in(comm) == 0)
        MPI_Psend_init(data, PARTITIONS, bytes / PARTITIONS, MPI_BYTE, 1, 0, comm, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, PARTITIONS, bytes / PARTITIONS, MPI_BYTE, 0, 0, comm, MPI_INFO_NULL, &request);
    MPI_Barrier(comm);
    MPI_Start(&request);
    MPI_Barrier(comm); /* the sender has now heard where the partitions go */
    for (int partition = 0; rank_in(comm) == 0 && partition < PARTITIONS; partition++)
        MPI_Pready(partition, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void put_and_get(MPI_Comm comm, char *data, int bytes)
{
    MPI_Win window;
    int half = bytes / 2;
    MPI_Win_create(data, bytes, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_fence(0, window);
    if (rank_in(comm) == 0)
        MPI_Put(data, half, MPI_BYTE, 1, 0, half, MPI_BYTE, window);
    else
        MPI_Get(data + half, half, MPI_BYTE, 0, half, half, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void check_use(MPI_Comm comm, int forced, void (*transfer)(MPI_Comm, char *, int), int bytes)
{
    char *data = test_allocate((size_t)bytes, 1);
    if (rank_in(comm) == 0)
        pattern_fill(data, (size_t)bytes, (uint64_t)bytes);
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handles[WAYS];
    MPI_T_pvar_session_create(&session);
    MPI_Barrier(comm);
    for (int way = 0; way < WAYS; way++) {
        char name[32];
        int index, count;
        snprintf(name, sizeof name, "way_%s", ways[way].name);
        CHECK_EQUAL(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handles[way], &count);
        MPI_T_pvar_start(session, handles[way]);
    }
    MPI_Barrier(comm);
    transfer(comm, data, bytes);
    MPI_Barrier(comm);
    CHECK(pattern_holds(data, (size_t)bytes, (uint64_t)bytes));
    for (int way = 0; way < WAYS; way++) {
        unsigned long long taken;
        MPI_T_pvar_read(session, handles[way], &taken);
        MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, comm);
        if ((taken > 0) != (way == forced))
            test_failed(__FILE__, __LINE__, "%d bytes took the way %s %llu times", bytes, ways[way].name, taken);
    }
    MPI_T_pvar_session_free(&session);
    free(data);
}

static bool kernel_copies(MPI_Comm comm)
{
    long here[2] = {getpid(), (long)&here}, there[2], seen;
    MPI_Sendrecv(here, 2, MPI_LONG, 1 - rank_in(comm), 0, there, 2, MPI_LONG, 1 - rank_in(comm), 0, comm,
                 MPI_STATUS_IGNORE);
    struct iovec local = {&seen, sizeof seen}, remote = {(void *)there[1], sizeof seen};
    int works = process_vm_readv((pid_t)there[0], &local, 1, &remote, 1, 0) == sizeof seen;
    MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_LAND, comm);
    return works;
}

void run_test(MPI_Comm comm)
{
    const char *name = getenv("WEFT_WAYS");
    int forced = 0, provided;
    while (forced < WAYS && strcmp(ways[forced].name, name ? name : "") != 0)
        forced++;
    CHECK(forced < WAYS && ways[forced].uses);
    if (strcmp(ways[forced].name, "kernel") == 0 && !kernel_copies(comm)) {
        MPI_Finalize();
        exit(SKIP);
    }
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided);
    if (ways[forced].uses & MEDIUM_MESSAGE)
        check_use(comm, forced, send_message, MEDIUM);
    if (ways[forced].uses & LARGE_MESSAGE) {
        check_use(comm, forced, send_message, LARGE);
        check_use(comm, forced, send_plane, LARGE);
    }
    if (ways[forced].uses & PARTITIONED)
        check_use(comm, forced, send_partitions, LARGE);
    if (ways[forced].uses & WINDOW)
        check_use(comm, forced, put_and_get, LARGE);
    MPI_T_finalize();
}
