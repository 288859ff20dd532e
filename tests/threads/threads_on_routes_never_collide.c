/* Eight threads of each process, on a communicator each and then on a tag each, never take an endpoint from each other.
 * One thread that waits on one communicator still moves another's messages, with no helper. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 8, ROUNDS = 300, LARGE = 1 << 20 };

static MPI_Comm comms[THREADS];
static pthread_barrier_t meeting;

static void exchange(int thread, int rounds)
{
    int other = 1 - rank_in(comms[thread]), value;
    for (int round = 0; round < rounds; round++) {
        MPI_Sendrecv(&round, 1, MPI_INT, other, thread, &value, 1, MPI_INT, other, thread, comms[thread],
                     MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, round);
    }
}

static void *work(void *thread)
{
    exchange((int)(intptr_t)thread, 1); /* takes the endpoint over from the thread that made the communicator */
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    exchange((int)(intptr_t)thread, ROUNDS);
    return NULL;
}

static unsigned long long count_collisions(void)
{
    int index, count;
    unsigned long long collisions;
    pthread_t threads[THREADS];
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("collisions", MPI_T_PVAR_CLASS_COUNTER, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    pthread_barrier_wait(&meeting);
    MPI_T_pvar_start(session, handle);
    pthread_barrier_wait(&meeting);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_T_pvar_read(session, handle, &collisions);
    MPI_T_pvar_session_free(&session);
    return collisions;
}

static void wait_elsewhere(void)
{
    char *data = test_allocate(LARGE, 1);
    MPI_Request request;
    if (rank_in(MPI_COMM_WORLD) == 0) {
        MPI_Irecv(data, LARGE, MPI_CHAR, 1, 0, comms[0], &request);
        MPI_Recv(NULL, 0, MPI_CHAR, 1, 0, comms[1], MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        sleep_milliseconds(20);
        MPI_Ssend(data, LARGE, MPI_CHAR, 0, 0, comms[0]);
        MPI_Send(NULL, 0, MPI_CHAR, 0, 0, comms[1]);
    }
    free(data);
}

static void *send_and_leave(void *unused)
{
    MPI_Send(NULL, 0, MPI_CHAR, 1, 0, comms[2]);
    return unused;
}

/* The first message on a connection is still with the network when its send returns. */
static void leave_a_message_behind(void)
{
    pthread_t sender;
    if (rank_in(MPI_COMM_WORLD) == 0) {
        pthread_create(&sender, NULL, send_and_leave, NULL);
        pthread_join(sender, NULL);
    } else {
        MPI_Recv(NULL, 0, MPI_CHAR, 0, 0, comms[2], MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    int provided;
    MPI_Info hint;
    setenv("WEFT_FIFOS", "10", true);
    setenv("WEFT_HELP", "off", true);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_T_init_thread(provided, &provided);
    pthread_barrier_init(&meeting, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    wait_elsewhere();
    leave_a_message_behind();
    CHECK_EQUAL(count_collisions(), 0);

    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Info_create(&hint);
    MPI_Info_set(hint, "mpi_assert_no_any_tag", "true");
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_set_info(comms[0], hint);
    for (int i = 1; i < THREADS; i++)
        comms[i] = comms[0];
    CHECK_EQUAL(count_collisions(), 0);
    return_errors(comms[0]);
    CHECK_ERROR(MPI_Probe(0, MPI_ANY_TAG, comms[0], MPI_STATUS_IGNORE), MPI_ERR_TAG, "mpi_assert_no_any_tag");
    MPI_Comm_free(&comms[0]);
    MPI_Info_free(&hint);
    MPI_T_finalize();
    return MPI_Finalize();
}
