/* A token passes from the last rank down to the first, who all wait for it outside MPI's waits, and so could keep the
 * runners from those behind them. Then all but one idle, and go to sleep. */
#include "crowd.h"

#include <semaphore.h>

enum { RANKS = 7 };
enum manner { SPINS, BLOCKS_IN_KERNEL, TESTS, PROBES, SYNCS_WINDOW, MANNERS };

const int crowd_size = RANKS;

static _Atomic int flags[RANKS];
static sem_t semaphores[RANKS];

void crowd_prepare(void)
{
    for (int rank = 0; rank < RANKS; rank++)
        sem_init(&semaphores[rank], false, 0);
}

static void await_token(enum manner manner, MPI_Comm comm, MPI_Win window)
{
    int rank = rank_in(comm), has_come = false;
    MPI_Request request;
    if (manner == BLOCKS_IN_KERNEL) {
        CHECK_EQUAL(sem_wait(&semaphores[rank]), 0);
    } else if (manner == TESTS) {
        MPI_Irecv(NULL, 0, MPI_INT, rank + 1, 0, comm, &request);
        while (!has_come)
            MPI_Test(&request, &has_come, MPI_STATUS_IGNORE);
    } else if (manner == PROBES) {
        while (!has_come)
            MPI_Iprobe(rank + 1, 0, comm, &has_come, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, rank + 1, 0, comm, MPI_STATUS_IGNORE);
    } else {
        while (!flags[rank])
            if (manner == SYNCS_WINDOW)
                MPI_Win_sync(window);
        flags[rank] = false;
    }
}

static void pass_token(enum manner manner, MPI_Comm comm)
{
    int next = rank_in(comm) - 1;
    if (manner == BLOCKS_IN_KERNEL)
        sem_post(&semaphores[next]);
    else if (manner == TESTS || manner == PROBES)
        MPI_Send(NULL, 0, MPI_INT, next, 0, comm);
    else
        flags[next] = true;
}

static void idle(MPI_Comm comm)
{
    int rank = rank_in(comm);
    for (int all_slept = false; !all_slept;) {
        get_onto_runners(comm);
        struct counter sleeps = counter_start("sleeps");
        if (rank == 0)
            sleep_milliseconds(150);
        MPI_Barrier(comm);
        all_slept = counter_stop(sleeps) > 0 || rank == 0;
        MPI_Allreduce(MPI_IN_PLACE, &all_slept, 1, MPI_INT, MPI_LAND, comm);
    }
}

void run_test(MPI_Comm comm)
{
    void *memory;
    MPI_Win window;
    MPI_Win_allocate(0, 1, MPI_INFO_NULL, comm, &memory, &window);
    for (enum manner manner = 0; manner < MANNERS; manner++) {
        get_onto_runners(comm);
        if (rank_in(comm) < RANKS - 1)
            await_token(manner, comm, window);
        if (rank_in(comm) > 0)
            pass_token(manner, comm);
    }
    MPI_Win_free(&window);
    idle(comm);
}
