/* A rank that has slept, has been woken in vain, and finds that another thread uses its endpoint, sleeps until its own
 * message comes. All but one get there while on a runner, and must not keep it from the others. */
#include "crowd.h"

#include <pthread.h>
#include <stdlib.h>

enum { RANKS = 7, UNTIL_ASLEEP = 120, NOISES = 30, TAG_TOKEN = 0, TAG_NOISE = 1 };

const int crowd_size = RANKS;

void crowd_prepare(void)
{
    setenv("WEFT_SAFETY_NET_MS", "86400000", true);
}

static void *use_endpoint_too(void *comm)
{
    sleep_milliseconds(UNTIL_ASLEEP + NOISES / 2);
    for (int i = 0; i < NOISES; i++) {
        int has_come;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_NOISE, comm, &has_come, MPI_STATUS_IGNORE);
        sleep_milliseconds(1);
    }
    return NULL;
}

static void make_noise(MPI_Comm comm)
{
    sleep_milliseconds(UNTIL_ASLEEP);
    for (int i = 0; i < NOISES; i++) {
        for (int rank = 0; rank < RANKS - 1; rank++)
            MPI_Send(NULL, 0, MPI_INT, rank, TAG_NOISE, comm);
        sleep_milliseconds(1);
    }
}

static int await_token(MPI_Comm comm)
{
    int token;
    pthread_t other;
    CHECK_EQUAL(pthread_create(&other, NULL, use_endpoint_too, comm), 0);
    MPI_Recv(&token, 1, MPI_INT, rank_in(comm) + 1, TAG_TOKEN, comm, MPI_STATUS_IGNORE);
    if (rank_in(comm) > 0)
        MPI_Send(&(int){token + 1}, 1, MPI_INT, rank_in(comm) - 1, TAG_TOKEN, comm);
    pthread_join(other, NULL);
    for (int i = 0; i < NOISES; i++)
        MPI_Recv(NULL, 0, MPI_INT, RANKS - 1, TAG_NOISE, comm, MPI_STATUS_IGNORE);
    return token;
}

void run_test(MPI_Comm comm)
{
    MPI_Comm copy; /* which a thread can use without being attached */
    MPI_Comm_dup(comm, &copy);
    get_onto_runners(copy);
    if (rank_in(copy) == RANKS - 1) {
        make_noise(copy);
        MPI_Send(&(int){0}, 1, MPI_INT, RANKS - 2, TAG_TOKEN, copy);
    } else {
        CHECK_EQUAL(await_token(copy), RANKS - 2 - rank_in(copy));
    }
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}
