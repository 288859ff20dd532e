/* Threads of each process make, use and free communicators and windows at random, with wildcards, while they also share
 * a plain communicator and one whose tags have routes. Every stream of messages must arrive in its order. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 60, COMMS = 5, BURST = 6, LONGEST = 40000 };

static MPI_Comm parents[THREADS], plain, by_tag;

static void pass_burst(MPI_Comm comm, int tag, bool owns_comm, uint64_t *seed)
{
    int rank = rank_in(comm), size = size_of(comm), left = (rank + size - 1) % size, right = (rank + 1) % size;
    int *out = test_allocate(BURST, LONGEST * sizeof(int)), *in = test_allocate(LONGEST, sizeof(int));
    MPI_Request sends[BURST];
    for (int i = 0; i < BURST; i++) {
        out[(ptrdiff_t)i * LONGEST] = i;
        MPI_Isend(&out[(ptrdiff_t)i * LONGEST], random_next(seed) % 4 ? 1 : LONGEST, MPI_INT, right, tag, comm,
                  &sends[i]);
    }
    for (int i = 0; i < BURST; i++) {
        MPI_Status status;
        int source = random_next(seed) % 2 ? left : MPI_ANY_SOURCE;
        MPI_Recv(in, LONGEST, MPI_INT, source, random_next(seed) % 2 && owns_comm ? MPI_ANY_TAG : tag, comm, &status);
        CHECK(in[0] == i && status.MPI_SOURCE == left && status.MPI_TAG == tag);
    }
    MPI_Waitall(BURST, sends, MPI_STATUSES_IGNORE);

    /* The two halves have different routes, and each rank's send is the next one's receive. */
    if (comm == by_tag && size % 2 == 0) {
        in[0] = rank;
        MPI_Sendrecv_replace(in, LONGEST, MPI_INT, right, 100 + 2 * tag + rank % 2, left, 100 + 2 * tag + left % 2,
                             comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(in[0], left);
    }
    free(out);
    free(in);
}

static void use_window(MPI_Comm comm)
{
    int cell = 0, one = 1;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
    CHECK_EQUAL(cell, rank_in(comm) == 0 ? size_of(comm) : 0);
}

static void renew(MPI_Comm parent, MPI_Comm *comm, uint64_t way)
{
    MPI_Request request;
    int result;
    if (*comm != MPI_COMM_NULL)
        MPI_Comm_free(comm);
    if (way % 3 == 0)
        MPI_Comm_dup(parent, comm);
    else if (way % 3 == 1)
        MPI_Comm_split(parent, 0, 0, comm);
    else if (MPI_Comm_idup(parent, comm, &request) == MPI_SUCCESS)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_compare(*comm, MPI_COMM_WORLD, &result);
    CHECK_EQUAL(result, MPI_CONGRUENT);
}

static void *work(void *argument)
{
    int thread = (int)(intptr_t)argument;
    uint64_t seed = 1 + (uint64_t)thread; /* alike in every process */
    MPI_Comm comms[COMMS];
    for (int i = 0; i < COMMS; i++)
        comms[i] = MPI_COMM_NULL;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm *comm = &comms[random_next(&seed) % COMMS];
        if (*comm == MPI_COMM_NULL || random_next(&seed) % 3 == 0)
            renew(parents[thread], comm, random_next(&seed));
        pass_burst(*comm, round, true, &seed);
        pass_burst(round % 2 ? plain : by_tag, thread, false, &seed);
        if (round % 8 == 0)
            use_window(*comm);
    }
    for (int i = 0; i < COMMS; i++)
        if (comms[i] != MPI_COMM_NULL)
            MPI_Comm_free(&comms[i]);
    return NULL;
}

int main(void)
{
    int provided;
    pthread_t threads[THREADS];
    MPI_Info hint;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Info_create(&hint);
    MPI_Info_set(hint, "mpi_assert_no_any_tag", "true");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, hint, &by_tag);
    MPI_Info_free(&hint);
    MPI_Comm_dup(MPI_COMM_WORLD, &plain);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&parents[i]);
    }
    MPI_Comm_free(&plain);
    MPI_Comm_free(&by_tag);
    return MPI_Finalize();
}
