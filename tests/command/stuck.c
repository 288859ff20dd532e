/* Ranks, mostly four, that hang in the way that the variable SCENE names, until the script ends them. */
#include "cues.h"
#include "harness.h"

#include <pthread.h>
#include <string.h>

static void send_to(int rank, int tag, MPI_Comm comm)
{
    MPI_Send(NULL, 0, MPI_INT, rank, tag, comm);
}

static void receive_from(int rank, int tag, MPI_Comm comm)
{
    MPI_Recv(NULL, 0, MPI_INT, rank, tag, comm, MPI_STATUS_IGNORE);
}

static void play_cycle(MPI_Comm comm, int rank)
{
    if (rank == 2) {
        send_to(1, 8, comm);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 9, comm);
    } else if (rank == 3) {
        receive_from(MPI_ANY_SOURCE, MPI_ANY_TAG, comm);
    } else {
        receive_from(rank + 1, 7, comm);
    }
}

static void play_choices(MPI_Comm comm, int rank)
{
    MPI_Comm backwards;
    MPI_Comm_split(comm, 0, -rank, &backwards);
    MPI_Comm_set_name(backwards, "backwards");
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int index;
    if (rank == 0) {
        send_to(2, 2, backwards); /* to rank 1, which expects it on the other communicator */
        MPI_Irecv(NULL, 0, MPI_INT, 1, 1, comm, &requests[1]);
        MPI_Irecv(NULL, 0, MPI_INT, 2, 1, comm, &requests[2]);
        MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        send_to(3, 4, comm); /* which expects it from rank 2 */
        receive_from(0, 2, comm);
    } else if (rank == 2) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 3, comm, &requests[0]);
        MPI_Irecv(NULL, 0, MPI_INT, 0, 3, backwards, &requests[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    } else {
        MPI_Probe(2, 4, comm, MPI_STATUS_IGNORE);
    }
}

struct rescue {
    MPI_Comm comm;
    const char *cue;
};

static void *send_to_last_on_cue(void *state)
{
    const struct rescue *rescue = state;
    await_cue(rescue->cue);
    send_to(3, 0, rescue->comm);
    return NULL;
}

/* Rank 3 comes only when a second thread of rank 0 has sent it a message. */
static void hold_up_barrier(MPI_Comm comm, int rank, MPI_Comm side)
{
    pthread_t rescuer;
    struct rescue rescue = {side, "scene.2"};
    if (rank == 0)
        CHECK_EQUAL(pthread_create(&rescuer, NULL, send_to_last_on_cue, &rescue), 0);
    if (rank == 3)
        receive_from(0, 0, side);
    MPI_Barrier(comm);
    if (rank == 0)
        pthread_join(rescuer, NULL);
}

static void hold_up_gather(MPI_Comm comm, int rank)
{
    int ranks[4];
    if (rank == 3)
        await_cue("scene.3");
    MPI_Gather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, 0, comm);
    if (rank == 0)
        send_to(1, 0, comm);
    if (rank == 1)
        receive_from(0, 0, comm);
}

static void hold_up_halves(MPI_Comm half, int rank)
{
    if (rank >= 2)
        await_cue("scene.4");
    int sum;
    if (rank % 2 == 0) {
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, half);
    } else {
        MPI_Request request;
        MPI_Ibarrier(half, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void play_collectives(MPI_Comm comm, int rank)
{
    MPI_Comm side, half;
    MPI_Comm_dup(comm, &side);
    MPI_Comm_split(comm, rank % 2, -rank, &half);
    hold_up_barrier(comm, rank, side);
    hold_up_gather(comm, rank);
    hold_up_halves(half, rank);
    if (rank % 2 == 0)
        MPI_Bcast(&rank, 1, MPI_INT, 1 - rank_in(half), half);
}

static void *receive_from_first(void *comm)
{
    receive_from(0, 0, comm);
    return NULL;
}

static void play_crowds(MPI_Comm comm, int rank)
{
    enum { REQUESTS = 10000, THREADS = 6 };
    MPI_Comm shared;
    MPI_Comm_dup(comm, &shared);
    if (rank == 0) {
        MPI_Request *requests = test_allocate(REQUESTS, sizeof(MPI_Request));
        for (int i = 0; i < REQUESTS; i++)
            MPI_Irecv(NULL, 0, MPI_INT, i < 100 ? 3 : 1, i, comm, &requests[i]);
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        free(requests);
    } else if (rank == 1) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            CHECK_EQUAL(pthread_create(&threads[i], NULL, receive_from_first, shared), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    } else if (rank == 2) {
        receive_from(2, 0, comm);
    }
}

static void play_busy(MPI_Comm comm, int rank)
{
    if (rank >= 2)
        return;
    for (int goes_on = 1; goes_on;) {
        if (rank == 1)
            MPI_Recv(&goes_on, 1, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
        else
            goes_on = access("scene.2", F_OK) != 0;
        sleep_milliseconds(20);
        MPI_Send(&goes_on, 1, MPI_INT, 1 - rank, 1, comm);
        if (rank == 0)
            MPI_Recv(&goes_on, 1, MPI_INT, 1, 1, comm, MPI_STATUS_IGNORE);
    }
    if (rank == 1) {
        await_cue("scene.3");
        send_to(0, 2, comm);
    }
    receive_from(1 - rank, 2, comm);
}

static void play_names(MPI_Comm comm, int rank)
{
    static const char *const names[] = {
        "\"}],\\ %s%n\n\033[2J\a",
        "\302\23331m \342\200\256 \23331m",                /* NOLINT(misc-misleading-bidirectional): meant to be */
        "\300\257 \355\240\200 \364\220\200\200 \342\202", /* overlong, a surrogate, too high, cut short */
        "größe 行",
    };
    MPI_Comm named;
    MPI_Comm_dup(comm, &named);
    MPI_Comm_set_name(named, names[rank]);
    receive_from((rank + 1) % 4, 0, named);
}

static void play_groups(MPI_Comm comm, int rank)
{
    MPI_Comm half, both;
    MPI_Comm_split(comm, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, comm, 1 - rank % 2, 0, &both);
    if (rank == 3)
        receive_from(0, 0, both);
    MPI_Barrier(both);
}

static void play_mismatch(MPI_Comm comm, int rank)
{
    int sum;
    if (rank == 0)
        MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, comm);
    else
        MPI_Bcast(&sum, 1, MPI_INT, 0, comm);
}

static void play_latecomer(MPI_Comm comm, int rank)
{
    if (rank != 7)
        MPI_Barrier(comm);
}

/* Rank 0 starts an epoch that rank 1 never posts. Rank 3 wants a lock on rank 2, which waits for it but is not the
 * holder. */
static void play_window(MPI_Comm comm, int rank)
{
    int *base;
    MPI_Win window;
    MPI_Win_allocate(sizeof *base, sizeof *base, MPI_INFO_NULL, comm, &base, &window);
    MPI_Win_set_name(window, "halo");
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
    MPI_Barrier(comm);
    if (rank == 0) {
        MPI_Group everyone, target;
        MPI_Comm_group(comm, &everyone);
        MPI_Group_incl(everyone, 1, (int[]){1}, &target);
        MPI_Win_start(target, 0, window);
    } else if (rank == 3) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
    } else {
        receive_from(rank == 1 ? 0 : 3, 0, comm);
    }
}

static void play_flood(MPI_Comm comm, int rank)
{
    static const char data[1024];
    if (rank == 1)
        receive_from(0, 1, comm);
    for (int sent = 0; rank == 0 && sent < 1 << 20; sent++)
        MPI_Send(data, sizeof data, MPI_CHAR, 1, 0, comm);
}

void run_test(MPI_Comm comm)
{
    static const struct {
        const char *name;
        void (*play)(MPI_Comm comm, int rank);
    } scenes[] = {{"cycle", play_cycle},   {"choices", play_choices},   {"collectives", play_collectives},
                  {"crowds", play_crowds}, {"busy", play_busy},         {"names", play_names},
                  {"groups", play_groups}, {"mismatch", play_mismatch}, {"latecomer", play_latecomer},
                  {"window", play_window}, {"flood", play_flood}};
    const char *scene = getenv("SCENE");
    CHECK(scene);
    alarm(120); /* in case the script is killed */
    MPI_Barrier(comm);
    give_cue("pid", getpid());
    for (size_t i = 0; i < sizeof scenes / sizeof scenes[0]; i++)
        if (strcmp(scene, scenes[i].name) == 0)
            scenes[i].play(comm, rank_in(comm));
    await_the_end();
}
