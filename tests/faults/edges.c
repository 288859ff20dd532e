/* Lives through the edge that its argument names, and prints "survived" if all was right. */
#include "harness.h"

#include <mpix.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LARGE = 4 << 20 };

static MPI_Session session;

static void close_session(void)
{
    MPI_Session_finalize(&session);
}

static void finalize(void)
{
    MPI_Finalize();
}

static void end_after_session(const char *way)
{
    if (strcmp(way, "world_at_exit") == 0) {
        MPI_Init(NULL, NULL);
        atexit(finalize);
    }
    bool closes_at_exit = strcmp(way, "session_at_exit") == 0;
    if (closes_at_exit)
        atexit(close_session);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    if (!closes_at_exit)
        close_session();
    puts("survived");
    fflush(stdout);
    if (strcmp(way, "_exit") == 0)
        _exit(0);
    if (strcmp(way, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(way, "pthread_exit") == 0)
        pthread_exit(NULL);
}

/* `room` is what the receiver really has. */
static void pass_round(size_t bytes, size_t room)
{
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD), previous = (rank + size - 1) % size;
    char *sent = test_allocate(bytes, 1), *got = malloc(room);
    pattern_fill(sent, bytes, (uint64_t)rank);
    for (int round = 0; round < 3; round++)
        MPI_Sendrecv(sent, (int)bytes, MPI_BYTE, (rank + 1) % size, 0, got, (int)bytes, MPI_BYTE, previous, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(got, room, (uint64_t)previous));
    free(sent), free(got);
}

static void share_memory(void)
{
    MPI_Comm node;
    MPI_Win win;
    int *ours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win_allocate_shared(sizeof *ours, sizeof *ours, MPI_INFO_NULL, node, &ours, &win);
    printf("%d share memory\n", size_of(node));
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
}

static void print_core_of_endpoint(void)
{
    MPI_Info info;
    MPIX_Endpoint endpoint;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_bind", "core");
    MPIX_Create_endpoints(1, info, &endpoint);
    MPIX_Attach_endpoint(endpoint);
    printf("processor %d\n", sched_getcpu());
    MPI_Info_free(&info);
}

static int live_without_descriptors(void)
{
    for (int descriptor = 0; descriptor < 3; descriptor++)
        close(descriptor);
    MPI_Init(NULL, NULL);
    pass_round(LARGE, LARGE);
    int writable = 0;
    for (int descriptor = 0; descriptor < 3; descriptor++)
        writable += write(descriptor, "x", 1) >= 0;
    MPI_Finalize();
    return writable;
}

int main(int argc, char **argv)
{
    const char *edge = argc > 1 ? argv[1] : "";
    if (strcmp(edge, "session") == 0) {
        end_after_session(argv[2]);
        return 0;
    }
    if (strcmp(edge, "closed") == 0)
        return live_without_descriptors();
    if (strcmp(edge, "secret") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    MPIX_Init_endpoints(&argc, &argv);
    if (strcmp(edge, "hang_up") == 0)
        raise(SIGHUP);
    if (strcmp(edge, "bind") == 0)
        print_core_of_endpoint();
    size_t bytes = argc > 2 ? strtoul(argv[2], NULL, 10) : LARGE;
    pass_round(bytes, strcmp(edge, "overrun") == 0 ? bytes / 2 : bytes);
    share_memory();
    puts("survived");
    return MPI_Finalize();
}
