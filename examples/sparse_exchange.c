/* A nonblocking operation of your own, as a registered request: each rank sends to a few others, and no rank knows who
 * will send to it.
 *
 *     mpicc -fopenmp sparse_exchange.c -o sparse_exchange
 *     OMP_NUM_THREADS=2 mpiexec -n 2 ./sparse_exchange
 *
 * A synchronous send completes only when it has been matched. So a rank whose sends are complete enters a nonblocking
 * barrier, and keeps receiving; once the barrier ends, no message is left unmatched. Weft calls step() whenever the
 * rank waits or tests for anything, so the caller gets an ordinary request and never has to poll it. */
#include <mpix.h>

#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXCHANGE_TAG = 1 };

struct exchange {
    MPI_Comm comm;
    int size;
    int *inbox; /* by sender */
    bool in_barrier;
    MPI_Request barrier;
    MPI_Request *sends, *receives; /* by peer, and null where nothing is under way */
    MPI_Request requests[];        /* room for both */
};

/* Does what can be done now. A step may make any MPI call that does not block. */
static int step(MPI_Request request, void *state)
{
    struct exchange *exchange = state;
    int arrived, done;
    MPI_Message message;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, EXCHANGE_TAG, exchange->comm, &arrived, &message, &status);
    if (arrived)
        MPI_Imrecv(&exchange->inbox[status.MPI_SOURCE], 1, MPI_INT, &message, &exchange->receives[status.MPI_SOURCE]);

    if (!exchange->in_barrier) {
        MPI_Testall(exchange->size, exchange->sends, &done, MPI_STATUSES_IGNORE);
        if (done)
            MPI_Ibarrier(exchange->comm, &exchange->barrier);
        exchange->in_barrier = done;
        return MPI_SUCCESS;
    }
    MPI_Test(&exchange->barrier, &done, MPI_STATUS_IGNORE);
    if (done)
        MPI_Testall(exchange->size, exchange->receives, &done, MPI_STATUSES_IGNORE);
    return done ? MPI_Grequest_complete(request) : MPI_SUCCESS;
}

/* The three functions that the standard asks of a generalized request. */
static int query(void *state, MPI_Status *status)
{
    (void)state;
    MPI_Status_set_cancelled(status, false);
    return MPI_Status_set_elements(status, MPI_INT, 0);
}

static int release(void *state)
{
    free(state);
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS; /* like a built-in collective, it runs to its end */
}

/* Sends outbox[peer] to each peer for which it is not 0, and fills inbox[peer] for each peer that sends. No rank may
 * begin another exchange on `comm` before this one has ended everywhere. */
static MPI_Request start_exchange(const int *outbox, int *inbox, int size, MPI_Comm comm)
{
    struct exchange *exchange = malloc(sizeof *exchange + 2 * sizeof(MPI_Request[size]));
    if (!exchange)
        abort();
    *exchange = (struct exchange){.comm = comm, .size = size, .inbox = inbox};
    exchange->sends = exchange->requests;
    exchange->receives = exchange->requests + size;

    for (int peer = 0; peer < size; peer++) {
        exchange->sends[peer] = exchange->receives[peer] = MPI_REQUEST_NULL;
        if (outbox[peer] != 0)
            MPI_Issend(&outbox[peer], 1, MPI_INT, peer, EXCHANGE_TAG, comm, &exchange->sends[peer]);
    }

    MPI_Request request;
    MPI_Grequest_start(query, release, cancel, exchange, &request);
    MPIX_Register_grequest(request, comm, step, exchange);
    return request;
}

/* An irregular pattern, in which most pairs of ranks have nothing to say. */
static int value_between(int sender, int receiver, int size)
{
    bool talks = receiver == (sender * sender + 1) % size || receiver == sender / 2;
    return talks ? 1000 * (sender + 1) + receiver : 0;
}

static bool exchange_values(MPI_Comm comm)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int outbox[size], inbox[size];
    for (int peer = 0; peer < size; peer++) {
        outbox[peer] = value_between(rank, peer, size);
        inbox[peer] = 0;
    }

    MPI_Request request = start_exchange(outbox, inbox, size, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    int senders = 0, wrong = 0;
    for (int peer = 0; peer < size; peer++) {
        senders += inbox[peer] != 0;
        wrong += inbox[peer] != value_between(peer, rank, size);
    }
    printf("Rank %d heard from %d of %d ranks, and %d values are wrong\n", rank, senders, size, wrong);
    return wrong == 0;
}

int main(int argc, char **argv)
{
    MPIX_Init_endpoints(&argc, &argv);
    omp_set_dynamic(0);
    int threads = omp_get_max_threads();
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);

    bool correct = true;
#pragma omp parallel num_threads(threads) reduction(&& : correct)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        correct = exchange_values(MPIX_COMM_ENDPOINTS);
    }

    MPI_Finalize();
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
