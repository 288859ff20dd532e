/* Threads mark large partitions ready at once, before and after the receiver has started, and each arrives by itself.
 */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, PER_THREAD = 3, PARTITIONS = THREADS * PER_THREAD, INTS = 5000, ROUNDS = 6 };

struct marker {
    pthread_t thread;
    MPI_Request send;
    int *data, first, round;
};

static void *mark(void *argument)
{
    const struct marker *self = argument;
    for (int partition = self->first; partition < PARTITIONS; partition += THREADS) {
        for (int i = partition * INTS; i < (partition + 1) * INTS; i++)
            self->data[i] = i + self->round;
        MPI_Pready(partition, self->send);
    }
    return NULL;
}

static void send_round(MPI_Request send, int *data, int round)
{
    struct marker markers[THREADS];
    MPI_Start(&send);
    for (int i = 0; i < THREADS; i++) {
        markers[i] = (struct marker){.send = send, .data = data, .first = i, .round = round};
        pthread_create(&markers[i].thread, NULL, mark, &markers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(markers[i].thread, NULL);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void receive_round(MPI_Request receive, const int *data, int round)
{
    MPI_Start(&receive);
    for (int half = 1; half >= 0; half--) {
        for (int arrived = 0; !arrived;)
            MPI_Parrived(receive, half, &arrived);
        for (int i = half * PARTITIONS * INTS / 2; i < (half + 1) * PARTITIONS * INTS / 2; i++)
            CHECK_EQUAL(data[i], i + round);
    }
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
}

void run_test(MPI_Comm comm)
{
    int *data = test_allocate((size_t)PARTITIONS * INTS, sizeof *data);
    bool sends = rank_in(comm) == 0;
    MPI_Request request;
    if (sends)
        MPI_Psend_init(data, PARTITIONS, INTS, MPI_INT, 1, 0, comm, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 2, PARTITIONS * INTS / 2, MPI_INT, 0, 0, comm, MPI_INFO_NULL, &request);
    for (int round = 0; round < ROUNDS; round++) {
        if (sends == (round % 2 == 0))
            sleep_milliseconds(5);
        if (sends)
            send_round(request, data, round);
        else
            receive_round(request, data, round);
    }
    MPI_Request_free(&request);
    free(data);
}
