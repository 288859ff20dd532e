/* One thread of rank 0 starts a reduction with the user's function, and leaves MPI. Another is blocked, or polls, on a
 * different communicator, for a message that rank 1 sends only once the reduction is over. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

enum { COUNT = 50 * 1000 };
enum manner { BLOCKS, POLLS, SLEEPS_ALREADY, MANNERS };

static MPI_Comm reductions, messages;
static MPI_Op op;
static MPI_Request reduction;
static int ones[COUNT], sums[COUNT];

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void *start_reduction(void *delay)
{
    sleep_milliseconds((int)(intptr_t)delay);
    MPI_Iallreduce(ones, sums, COUNT, MPI_INT, op, reductions, &reduction);
    return NULL;
}

static void await_message(enum manner manner)
{
    pthread_t starter;
    pthread_create(&starter, NULL, start_reduction, (void *)(intptr_t)(manner == SLEEPS_ALREADY ? 150 : 0));
    if (manner != SLEEPS_ALREADY)
        pthread_join(starter, NULL);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, messages);
    int has_come = manner != POLLS;
    while (!has_come)
        MPI_Iprobe(1, 0, messages, &has_come, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, messages, MPI_STATUS_IGNORE);
    if (manner == SLEEPS_ALREADY)
        pthread_join(starter, NULL);
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
}

static void reduce_then_send(void)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, messages, MPI_STATUS_IGNORE);
    start_reduction(NULL);
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, messages);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &reductions);
    MPI_Comm_dup(MPI_COMM_WORLD, &messages);
    MPI_Op_create(add, true, &op);
    for (enum manner manner = 0; manner < MANNERS; manner++) {
        for (int i = 0; i < COUNT; i++)
            ones[i] = 1 + (int)manner;
        if (rank_in(MPI_COMM_WORLD) == 0)
            await_message(manner);
        else
            reduce_then_send();
        for (int i = 0; i < COUNT; i++)
            CHECK_EQUAL(sums[i], 2 * ones[i]);
    }
    MPI_Op_free(&op);
    MPI_Comm_free(&reductions);
    MPI_Comm_free(&messages);
    return MPI_Finalize();
}
