/* Whatever a rank waits for, all its collectives advance. On three ranks. */
#include "harness.h"

#include <stdlib.h>

/* pairs[0] joins a rank to the next, and pairs[1] to the one before. */
static void make_pairs(MPI_Comm comm, MPI_Comm pairs[2])
{
    int rank = rank_in(comm);
    for (int first = 0; first < 3; first++) {
        MPI_Comm pair;
        MPI_Comm_split(comm, rank == (first + 2) % 3 ? MPI_UNDEFINED : 0, 0, &pair);
        if (pair != MPI_COMM_NULL)
            pairs[rank != first] = pair;
    }
}

/* Each bit of an order says which of its two a rank takes first. */
static void barriers_on_pairs_finish(MPI_Comm comm, MPI_Comm pairs[2])
{
    int rank = rank_in(comm);
    for (int starts = 0; starts < 8; starts++) {
        for (int waits = -1; waits < 8; waits++) {
            MPI_Request requests[2];
            int first = starts >> rank & 1;
            MPI_Ibarrier(pairs[first], &requests[first]);
            MPI_Ibarrier(pairs[!first], &requests[!first]);
            if (waits < 0) {
                MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            } else {
                MPI_Barrier(comm);
                MPI_Wait(&requests[waits >> rank & 1], MPI_STATUS_IGNORE);
                MPI_Wait(&requests[!(waits >> rank & 1)], MPI_STATUS_IGNORE);
            }
            CHECK(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
        }
    }
}

/* Ranks 0 and 1 repeat a collective until rank 1 hears that rank 0, which makes no other call, has served rank 2. */
static void a_series_of_collectives_serves_others(MPI_Comm comm, MPI_Comm pairs[2])
{
    int rank = rank_in(comm), number = rank, served = false;
    MPI_Request request;
    if (rank == 2) {
        sleep_milliseconds(20);
        MPI_Ssend(&number, 1, MPI_INT, 0, 0, comm);
        MPI_Send(&number, 1, MPI_INT, 1, 0, comm);
        return;
    }
    MPI_Irecv(&number, 1, MPI_INT, 2, 0, comm, &request);
    while (!served) {
        if (rank == 1)
            MPI_Test(&request, &served, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &served, 1, MPI_INT, MPI_LOR, pairs[rank]);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(number, 2);
}

static int add_one(void *number)
{
    ++*(int *)number;
    return MPI_SUCCESS;
}

/* A number goes round the ring in three rounds. Rank 0 meanwhile sits in a receive that rank 1 serves afterwards. */
static void schedule_advances_in_an_unrelated_receive(MPI_Comm comm)
{
    int rank = rank_in(comm), numbers[4] = {10 * rank}, news = 0;
    MPIX_Schedule schedule;
    MPI_Request request;
    MPIX_Schedule_create(comm, &schedule);
    for (int round = 0; round < 3; round++) {
        MPIX_Schedule_call(schedule, add_one, &numbers[round]);
        MPIX_Schedule_send(schedule, &numbers[round], 1, MPI_INT, (rank + 1) % 3);
        MPIX_Schedule_recv(schedule, &numbers[round + 1], 1, MPI_INT, (rank + 2) % 3);
        MPIX_Schedule_next_round(schedule);
    }
    MPIX_Schedule_commit(&schedule, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Recv(&news, 1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&numbers[3], 1, MPI_INT, 0, 0, comm);
    CHECK_EQUAL(numbers[3], 10 * rank + 3);
    CHECK_EQUAL(news, rank == 0 ? 13 : 0);
    MPI_Request_free(&request);
}

static void persistent_collectives_start_in_any_order(MPI_Comm comm)
{
    int rank = rank_in(comm), inputs[3], sums[3];
    MPI_Request requests[3];
    for (int i = 0; i < 3; i++) {
        inputs[i] = 100 * i + rank;
        MPI_Allreduce_init(&inputs[i], &sums[i], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[i]);
    }
    for (int i = 0; i < 3; i++)
        MPI_Start(&requests[(rank + i) % 3]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++) {
        CHECK_EQUAL(sums[i], 300 * i + 3);
        MPI_Request_free(&requests[i]);
    }
}

enum { OUTSTANDING = 1000, COMMS = 4 };

struct pending {
    MPI_Request request;
    int input, output[3], expected;
};

static void start_one(MPI_Comm comm, int number, struct pending *pending)
{
    int rank = rank_in(comm), root = number % 3;
    pending->input = pending->output[0] = number + rank;
    switch (number / COMMS % 4) {
    case 0:
        pending->expected = 3 * number + 3;
        MPI_Iallreduce(&pending->input, pending->output, 1, MPI_INT, MPI_SUM, comm, &pending->request);
        break;
    case 1:
        pending->expected = number + root;
        MPI_Ibcast(pending->output, 1, MPI_INT, root, comm, &pending->request);
        break;
    case 2:
        pending->expected = number;
        MPI_Iallgather(&pending->input, 1, MPI_INT, pending->output, 1, MPI_INT, comm, &pending->request);
        break;
    default:
        pending->expected = (rank + 1) * number + rank * (rank + 1) / 2;
        MPI_Iscan(&pending->input, pending->output, 1, MPI_INT, MPI_SUM, comm, &pending->request);
    }
}

/* The communicators are freed while their collectives are pending. */
static void a_thousand_finish_in_random_order(MPI_Comm comm)
{
    struct pending *pending = test_allocate(OUTSTANDING, sizeof *pending);
    int order[OUTSTANDING];
    MPI_Comm comms[COMMS];
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(comm, &comms[i]);
    for (int i = 0; i < OUTSTANDING; i++) {
        start_one(comms[i % COMMS], i, &pending[i]);
        order[i] = i;
    }
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    uint64_t random = (uint64_t)rank_in(comm);
    for (int left = OUTSTANDING; left > 0; left--) {
        int *drawn = &order[random_next(&random) % (uint64_t)left];
        MPI_Wait(&pending[*drawn].request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(pending[*drawn].output[0], pending[*drawn].expected);
        *drawn = order[left - 1];
    }
    free(pending);
}

void run_test(MPI_Comm comm)
{
    MPI_Comm pairs[2] = {MPI_COMM_NULL, MPI_COMM_NULL};
    make_pairs(comm, pairs);
    barriers_on_pairs_finish(comm, pairs);
    a_series_of_collectives_serves_others(comm, pairs);
    MPI_Comm_free(&pairs[0]);
    MPI_Comm_free(&pairs[1]);
    schedule_advances_in_an_unrelated_receive(comm);
    persistent_collectives_start_in_any_order(comm);
    a_thousand_finish_in_random_order(comm);
}
