/* Blocking calls leave the helper asleep. Each kind of work that outlasts a call, or that a peer asks for, wakes it. */
#include "harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 3 << 20, MANY = 20000, PATH_BYTES = 64, QUIET_MILLISECONDS = 40 };

struct scene {
    MPI_Comm comm;
    MPI_Win window;
    MPI_Request request;
    char *data;
};

static long helper_wakeups(void)
{
    glob_t tasks;
    long wakeups = -1;
    CHECK_EQUAL(glob("/proc/self/task/*/status", 0, NULL, &tasks), 0);
    for (size_t task = 0; task < tasks.gl_pathc && wakeups < 0; task++) {
        char status[4096] = "";
        FILE *file = fopen(tasks.gl_pathv[task], "r");
        if (file && fread(status, 1, sizeof status - 1, file) > 0 && strstr(status, "weft-helper"))
            wakeups = strtol(strchr(strstr(status, "\nvoluntary_ctxt_switches"), ':') + 1, NULL, 10);
        if (file)
            fclose(file);
    }
    globfree(&tasks);
    CHECK(wakeups >= 0);
    return wakeups;
}

/* It never returns if the helper ticks on. */
static void talk_until_helpers_rest(MPI_Comm comm)
{
    int partner = 1 - rank_in(comm), got;
    for (int rests = false; !rests;) {
        long before = helper_wakeups();
        for (int round = 0; round < QUIET_MILLISECONDS; round++) {
            MPI_Sendrecv(&round, 1, MPI_INT, partner, 0, &got, 1, MPI_INT, partner, 0, comm, MPI_STATUS_IGNORE);
            sleep_milliseconds(1);
        }
        rests = helper_wakeups() == before;
        MPI_Allreduce(MPI_IN_PLACE, &rests, 1, MPI_INT, MPI_LAND, comm);
    }
}

static void post_receive(struct scene *scene)
{
    MPI_Irecv(scene->data, LARGE, MPI_BYTE, 1, 1, scene->comm, &scene->request);
}

static void send_synchronously(struct scene *scene)
{
    MPI_Ssend(scene->data, LARGE, MPI_BYTE, 0, 1, scene->comm);
}

static void start_send(struct scene *scene)
{
    MPI_Isend(scene->data, LARGE, MPI_BYTE, 1, 1, scene->comm, &scene->request);
}

static void send_from_buffer(struct scene *scene)
{
    MPI_Bsend(scene->data, LARGE, MPI_BYTE, 1, 1, scene->comm);
}

static void receive(struct scene *scene)
{
    MPI_Recv(scene->data, LARGE, MPI_BYTE, 0, 1, scene->comm, MPI_STATUS_IGNORE);
}

static void start_reduction(struct scene *scene)
{
    MPI_Iallreduce(MPI_IN_PLACE, scene->data, LARGE, MPI_BYTE, MPI_BOR, scene->comm, &scene->request);
}

static void finish_reduction(struct scene *scene)
{
    start_reduction(scene);
    MPI_Wait(&scene->request, MPI_STATUS_IGNORE);
}

static void do_nothing(struct scene *scene)
{
    (void)scene;
}

static void fill_ring(struct scene *scene)
{
    for (int message = 0; message < MANY; message++)
        MPI_Send(&message, 1, MPI_INT, 0, 2, scene->comm);
}

static void accumulate(struct scene *scene)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, scene->window);
    MPI_Accumulate(scene->data, LARGE, MPI_BYTE, 0, 0, LARGE, MPI_BYTE, MPI_BXOR, scene->window);
    MPI_Win_unlock(0, scene->window);
}

static void cancel_send(struct scene *scene)
{
    MPI_Status status;
    int is_cancelled;
    MPI_Issend(scene->data, 1, MPI_BYTE, 0, 3, scene->comm, &scene->request);
    MPI_Cancel(&scene->request);
    MPI_Wait(&scene->request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    CHECK(is_cancelled);
}

typedef void part(struct scene *scene);

/* Rank 0 stays out of MPI after its part, until rank 1 has removed a file. */
static void play(struct scene *scene, part *before_leaving, part *needing_answers)
{
    char flag[PATH_BYTES] = "resting-XXXXXX";
    if (rank_in(scene->comm) == 0)
        CHECK_EQUAL(close(mkstemp(flag)), 0);
    MPI_Bcast(flag, PATH_BYTES, MPI_CHAR, 0, scene->comm);
    talk_until_helpers_rest(scene->comm);
    if (rank_in(scene->comm) == 0) {
        before_leaving(scene);
        while (access(flag, F_OK) == 0)
            sleep_milliseconds(1);
        MPI_Wait(&scene->request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it may be null
    } else {
        sleep_milliseconds(5);
        needing_answers(scene);
        CHECK_EQUAL(remove(flag), 0);
    }
}

void run_test(MPI_Comm comm)
{
    struct scene scene = {.comm = comm, .request = MPI_REQUEST_NULL, .data = test_allocate(LARGE, 1)};
    char *exposed = test_allocate(LARGE, 1);
    MPI_Win_create(exposed, LARGE, 1, MPI_INFO_NULL, comm, &scene.window);
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);

    play(&scene, post_receive, send_synchronously);
    play(&scene, start_send, receive);
    play(&scene, send_from_buffer, receive);
    play(&scene, start_reduction, finish_reduction);
    play(&scene, do_nothing, accumulate);
    play(&scene, do_nothing, cancel_send);
    play(&scene, do_nothing, fill_ring);
    for (int message = 0, got; rank_in(comm) == 0 && message < MANY; message++) {
        MPI_Recv(&got, 1, MPI_INT, 1, 2, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, message);
    }

    MPI_Comm_detach_buffer(comm, &(void *){NULL}, &(int){0});
    MPI_Win_free(&scene.window);
    free(exposed);
    free(scene.data);
}
