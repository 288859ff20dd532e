#include "harness.h"

#include <stdlib.h>

static MPIX_Schedule schedule_on(MPI_Comm comm)
{
    MPIX_Schedule schedule;
    CHECK_EQUAL(MPIX_Schedule_create(comm, &schedule), MPI_SUCCESS);
    return schedule;
}

static MPI_Request commit(MPIX_Schedule schedule)
{
    MPI_Request request;
    CHECK_EQUAL(MPIX_Schedule_commit(&schedule, &request), MPI_SUCCESS);
    CHECK(schedule == MPIX_SCHEDULE_NULL);
    return request;
}

static int run_once(MPI_Request *request)
{
    CHECK_EQUAL(MPI_Start(request), MPI_SUCCESS);
    return MPI_Wait(request, MPI_STATUS_IGNORE);
}

static int count_call(void *calls)
{
    ++*(int *)calls;
    return MPI_SUCCESS;
}

/* On every other int. */
static void add_strided(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int size;
    MPI_Type_size(*type, &size);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[2 * i] += ((int *)in)[2 * i];
    CHECK_EQUAL(size, sizeof(int));
}

/* Recursive doubling. The type, the operation and the communicator are freed before the commit. */
static void allreduce_outlives_its_objects(MPI_Comm comm, int count, bool with_user_op)
{
    int rank = rank_in(comm), size = size_of(comm);
    int *input = test_allocate(6 * (size_t)count, sizeof *input), *total = input + 2 * count,
        *incoming = total + 2 * count;
    MPI_Comm copy;
    MPI_Datatype strided;
    MPI_Op op = MPI_SUM;
    MPI_Comm_dup(comm, &copy);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided);
    MPI_Type_commit(&strided);
    if (with_user_op)
        MPI_Op_create(add_strided, true, &op);
    MPIX_Schedule schedule = schedule_on(copy);
    MPIX_Schedule_copy(schedule, input, total, count, strided);
    for (int bit = 1; bit < size; bit *= 2) {
        MPIX_Schedule_send(schedule, total, count, strided, rank ^ bit);
        MPIX_Schedule_recv(schedule, incoming, count, strided, rank ^ bit);
        MPIX_Schedule_next_round(schedule);
        MPIX_Schedule_reduce(schedule, incoming, total, count, strided, op);
    }
    MPI_Comm_free(&copy);
    MPI_Type_free(&strided);
    if (with_user_op)
        MPI_Op_free(&op);
    MPI_Request request = commit(schedule);
    for (int run = 0; run < 3; run++) {
        for (int i = 0; i < 2 * count; i++)
            input[i] = run + i + rank;
        MPI_Start(&request);
        for (int done = false; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * count; i++)
            CHECK_EQUAL(total[i], i % 2 ? 0 : size * (run + i) + size * (size - 1) / 2);
    }
    MPI_Request_free(&request);
    free(input);
}

/* Ranks start two schedules in opposite orders, with ordinary messages between the same ranks under way. */
static void each_has_its_own_matching_space(MPI_Comm comm)
{
    int rank = rank_in(comm), partner = rank ^ 1, sent[2][2] = {{1, 2}, {3, 4}}, received[2][2] = {{0}}, ordinary = 0;
    MPI_Request requests[3];
    MPI_Irecv(&ordinary, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[2]);
    for (int which = 0; which < 2; which++) {
        MPIX_Schedule schedule = schedule_on(comm), abandoned = schedule_on(comm);
        MPIX_Schedule_free(&abandoned);
        CHECK(abandoned == MPIX_SCHEDULE_NULL);
        for (int i = 0; i < 2; i++) {
            MPIX_Schedule_send(schedule, &sent[which][i], 1, MPI_INT, partner);
            MPIX_Schedule_recv(schedule, &received[which][i], 1, MPI_INT, partner);
        }
        requests[which] = commit(schedule);
    }
    MPI_Start(&requests[rank % 2]);
    MPI_Start(&requests[!(rank % 2)]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Send(&(int){5}, 1, MPI_INT, partner, 0, comm);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(received[0][0] == 1 && received[0][1] == 2 && received[1][0] == 3 && received[1][1] == 4 && ordinary == 5);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* A call, a reduce and a copy each finish before the next entry starts. The rank sends to itself. */
static void entries_start_in_order(MPI_Comm comm)
{
    int number = 0, factor = 7, copied = 0, received = 0, untouched = -1;
    MPIX_Schedule schedule = schedule_on(comm);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_recv(schedule, &received, 1, MPI_INT, rank_in(comm));
    MPIX_Schedule_call(schedule, count_call, &number);
    MPIX_Schedule_reduce(schedule, &factor, &number, 1, MPI_INT, MPI_PROD);
    MPIX_Schedule_call(schedule, count_call, &number);
    MPIX_Schedule_copy(schedule, &number, &copied, 1, MPI_INT);
    MPIX_Schedule_send(schedule, &copied, 1, MPI_INT, rank_in(comm));
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_send(schedule, &number, 1, MPI_INT, MPI_PROC_NULL);
    MPIX_Schedule_recv(schedule, &untouched, 1, MPI_INT, MPI_PROC_NULL);
    MPIX_Schedule_call(schedule, count_call, &received);
    MPI_Request request = commit(schedule), empty = commit(schedule_on(comm));
    CHECK_EQUAL(run_once(&request), MPI_SUCCESS);
    CHECK_EQUAL(run_once(&empty), MPI_SUCCESS);
    CHECK_EQUAL(received, 9);
    CHECK_EQUAL(untouched, -1);
    MPI_Request_free(&request);
    MPI_Request_free(&empty);
}

/* A schedule nests another, twice, which nests a collective, a send and a receive. Only the outer handle is kept. */
static void requests_nest(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), number = 0, sum = 0;
    MPI_Request parts[3];
    MPI_Allreduce_init(&number, &sum, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &parts[0]);
    MPI_Send_init(&sum, 1, MPI_INT, (rank + 1) % size, 0, comm, &parts[1]);
    MPI_Recv_init(&number, 1, MPI_INT, (rank + size - 1) % size, 0, comm, &parts[2]);
    MPIX_Schedule inner = schedule_on(comm), outer = schedule_on(comm);
    MPIX_Schedule_call(inner, count_call, &number);
    for (int i = 0; i < 3; i++) {
        MPIX_Schedule_request(inner, parts[i]);
        if (i == 0)
            MPIX_Schedule_next_round(inner);
        MPI_Request_free(&parts[i]);
    }
    MPI_Request nested = commit(inner);
    for (int i = 0; i < 2; i++) {
        MPIX_Schedule_request(outer, nested);
        MPIX_Schedule_next_round(outer);
    }
    MPI_Request request = commit(outer);
    CHECK_EQUAL(run_once(&request), MPI_SUCCESS);
    CHECK_EQUAL(number, (size + 1) * size);
    number = 0;
    CHECK_EQUAL(run_once(&nested), MPI_SUCCESS); /* it is inactive again, and the user's to start */
    MPI_Request_free(&nested);
    CHECK_EQUAL(run_once(&request), MPI_SUCCESS);
    CHECK_EQUAL(number, ((size + 1) * size + 1) * size);
    MPI_Request_free(&request);
}

static int fail_call(void *calls)
{
    return ++*(int *)calls == 1 ? MPI_ERR_IO : MPI_SUCCESS;
}

static int block_in_call(void *comm)
{
    return MPI_Barrier(*(MPI_Comm *)comm);
}

static void failures_skip_later_rounds(MPI_Comm comm)
{
    int failing = 0, later = 0, outer_later = 0, pair[2] = {0}, one;
    MPIX_Schedule schedule = schedule_on(comm);
    MPIX_Schedule_call(schedule, fail_call, &failing);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_call(schedule, count_call, &later);
    MPI_Request inner = commit(schedule);
    schedule = schedule_on(comm);
    MPIX_Schedule_request(schedule, inner);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_call(schedule, count_call, &outer_later);
    MPI_Request request = commit(schedule);
    CHECK_ERROR(run_once(&request), MPI_ERR_IO, "");
    CHECK(failing == 1 && later == 0 && outer_later == 0);
    CHECK_EQUAL(run_once(&request), MPI_SUCCESS);
    CHECK(failing == 2 && later == 1 && outer_later == 1);

    MPI_Start(&inner);
    CHECK_ERROR(MPI_Start(&inner), MPI_ERR_REQUEST, "active");
    CHECK_ERROR(run_once(&request), MPI_ERR_REQUEST, "still active");
    CHECK_EQUAL(MPI_Wait(&inner, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(failing == 3 && later == 2 && outer_later == 1);
    MPI_Request_free(&inner);
    MPI_Request_free(&request);

    schedule = schedule_on(comm);
    MPIX_Schedule_send(schedule, pair, 2, MPI_INT, rank_in(comm) ^ 1);
    MPIX_Schedule_recv(schedule, &one, 1, MPI_INT, rank_in(comm) ^ 1);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_call(schedule, count_call, &later);
    request = commit(schedule);
    CHECK_ERROR(run_once(&request), MPI_ERR_TRUNCATE, "8 bytes");
    CHECK_EQUAL(later, 2);
    MPI_Request_free(&request);

    schedule = schedule_on(comm);
    MPIX_Schedule_call(schedule, block_in_call, &comm);
    request = commit(schedule);
    CHECK_ERROR(run_once(&request), MPI_ERR_OTHER, "MPI_Barrier");
    MPI_Request_free(&request);
}

static void a_freed_one_goes_on(MPI_Comm comm)
{
    int calls = 0;
    MPIX_Schedule schedule = schedule_on(comm);
    MPIX_Schedule_send(schedule, NULL, 0, MPI_INT, rank_in(comm) ^ 1);
    MPIX_Schedule_recv(schedule, NULL, 0, MPI_INT, rank_in(comm) ^ 1);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_call(schedule, count_call, &calls);
    MPI_Request request = commit(schedule);
    MPI_Start(&request);
    CHECK_EQUAL(MPI_Request_free(&request), MPI_SUCCESS);
    while (calls == 0)
        MPIX_Progress(comm);
    CHECK_EQUAL(calls, 1);
}

static void bad_entries_are_refused_and_lose_nothing(MPI_Comm comm)
{
    int number = 1, calls = 0;
    float real = 1;
    MPI_Request request, plain;
    MPIX_Schedule schedule = schedule_on(comm), none = MPIX_SCHEDULE_NULL;
    MPIX_Schedule_call(schedule, count_call, &calls);
    CHECK_ERROR(MPIX_Schedule_send(schedule, &number, 1, MPI_INT, 77), MPI_ERR_RANK, "77");
    CHECK_ERROR(MPIX_Schedule_recv(schedule, &number, 1, MPI_INT, -9), MPI_ERR_RANK, "-9");
    CHECK_ERROR(MPIX_Schedule_recv(schedule, &number, 1, MPI_INT, MPI_ANY_SOURCE), MPI_ERR_RANK, "MPI_ANY_SOURCE");
    CHECK_ERROR(MPIX_Schedule_send(schedule, &number, -1, MPI_INT, 0), MPI_ERR_COUNT, "MPIX_Schedule_send");
    CHECK_ERROR(MPIX_Schedule_copy(schedule, &number, NULL, 1, MPI_INT), MPI_ERR_BUFFER, "");
    CHECK_ERROR(MPIX_Schedule_copy(schedule, &number, &calls, 1, MPI_DATATYPE_NULL), MPI_ERR_TYPE, "");
    CHECK_ERROR(MPIX_Schedule_reduce(schedule, &number, &real, 1, MPI_FLOAT, MPI_BAND), MPI_ERR_OP, "");
    CHECK_ERROR(MPIX_Schedule_call(schedule, NULL, NULL), MPI_ERR_ARG, "function");
    CHECK_ERROR(MPIX_Schedule_request(schedule, MPI_REQUEST_NULL), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
    MPI_Ibarrier(comm, &plain);
    CHECK_ERROR(MPIX_Schedule_request(schedule, plain), MPI_ERR_REQUEST, "not persistent");
    MPI_Wait(&plain, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPIX_Schedule_commit(&schedule, NULL), MPI_ERR_ARG, "request");
    CHECK_ERROR(MPIX_Schedule_next_round(none), MPI_ERR_ARG, "MPIX_SCHEDULE_NULL");
    CHECK_ERROR(MPIX_Schedule_commit(&none, &request), MPI_ERR_ARG, "MPIX_SCHEDULE_NULL");
    CHECK_ERROR(MPIX_Schedule_free(&none), MPI_ERR_ARG, "MPIX_SCHEDULE_NULL");
    CHECK_ERROR(MPIX_Schedule_free(NULL), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPIX_Schedule_create(comm, NULL), MPI_ERR_ARG, "schedule");
    CHECK_ERROR(MPIX_Schedule_create(MPI_COMM_NULL, &none), MPI_ERR_COMM, "");
    request = commit(schedule);
    CHECK_EQUAL(run_once(&request), MPI_SUCCESS);
    CHECK_EQUAL(calls, 1);
    MPI_Request_free(&request);
}

void run_test(MPI_Comm comm)
{
    allreduce_outlives_its_objects(comm, 3, false);
    allreduce_outlives_its_objects(comm, 30000, true);
    each_has_its_own_matching_space(comm);
    entries_start_in_order(comm);
    requests_nest(comm);
    a_freed_one_goes_on(comm);
    return_errors(comm);
    failures_skip_later_rounds(comm);
    bad_entries_are_refused_and_lose_nothing(comm);
}
