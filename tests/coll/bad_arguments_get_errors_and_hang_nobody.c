#include "oracle.h"

#include <pthread.h>
#include <stdlib.h>

enum { ROOM = 2 * MAX_BLOCKS };

static void describe_ints(struct side *side, int *numbers)
{
    *side = (struct side){.base = numbers, .count = 1, .type = MPI_INT};
    for (int i = 0; i < MAX_BLOCKS; i++) {
        side->large_counts[i] = side->counts[i] = 1;
        side->large_displs[i] = side->displs[i] = i;
        side->large_byte_displs[i] = side->byte_displs[i] = i * (int)sizeof(int);
        side->types[i] = MPI_INT;
    }
}

static void expect(const struct arguments *arguments, int error_class, const char *words)
{
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_ERROR(invoke(arguments, &request), error_class, words);
    CHECK(request == MPI_REQUEST_NULL);
}

/* Each rank names itself as the root, so that all of its arguments count. */
static void spoil_each_argument(const struct arguments *good)
{
    enum kind kind = good->kind;
    struct arguments *bad = test_allocate(1, sizeof *bad);
    *bad = *good, bad->comm = MPI_COMM_NULL;
    expect(bad, MPI_ERR_COMM, "MPI_COMM_NULL");
    if (good->form != BLOCKING)
        CHECK_ERROR(invoke(good, NULL), MPI_ERR_ARG, "request");
    if (kind >= NEIGHBOR_ALLGATHER) {
        expect(good, MPI_ERR_TOPOLOGY, "topology");
    } else if (kind != BARRIER) {
        *bad = *good, bad->receive.large_counts[1] = bad->receive.counts[1] = bad->receive.count = -3;
        expect(bad, MPI_ERR_COUNT, "-3");
        *bad = *good, bad->receive.types[1] = bad->receive.type = MPI_DATATYPE_NULL;
        expect(bad, MPI_ERR_TYPE, "");
        *bad = *good, bad->send.base = NULL, bad->receive.base = kind == BCAST ? NULL : good->receive.base;
        expect(bad, MPI_ERR_BUFFER, "");
        *bad = *good, bad->send.base = bad->receive.base = MPI_IN_PLACE;
        expect(bad, MPI_ERR_BUFFER, "MPI_IN_PLACE");
    }
    if (kind >= ALLTOALL && kind <= EXSCAN) {
        *bad = *good, bad->send.base = bad->receive.base;
        expect(bad, MPI_ERR_BUFFER, "same memory");
    }
    if ((kind >= BCAST && kind <= SCATTERV) || kind == REDUCE) {
        *bad = *good, bad->root = 44;
        expect(bad, MPI_ERR_ROOT, "root 44 is outside 0..3");
        bad->root = MPI_ROOT;
        expect(bad, MPI_ERR_ROOT, "outside");
    }
    for (int i = 0; i < 3 && kind >= REDUCE && kind <= EXSCAN; i++) {
        *bad = *good, bad->op = (MPI_Op[]){MPI_OP_NULL, MPI_REPLACE, MPI_MAXLOC}[i];
        expect(bad, MPI_ERR_OP, "");
    }
    free(bad);
}

static void every_call_checks_its_arguments(MPI_Comm comm)
{
    int sent[ROOM] = {0}, received[ROOM];
    struct arguments *good = test_allocate(1, sizeof *good);
    describe_ints(&good->send, sent);
    describe_ints(&good->receive, received);
    good->root = rank_in(comm);
    good->op = MPI_SUM;
    good->comm = comm;
    for (good->kind = BARRIER; good->kind <= NEIGHBOR_ALLTOALLW; good->kind++)
        for (int i = 0; i < 2 * FORM_COUNT; i++) {
            good->form = i / 2;
            good->large = i % 2;
            spoil_each_argument(good);
        }
    const int *ones = good->send.counts;
    CHECK_ERROR(MPI_Allgatherv(sent, 1, MPI_INT, received, NULL, ones, MPI_INT, comm), MPI_ERR_ARG, "receive counts");
    CHECK_ERROR(MPI_Alltoallv(sent, ones, NULL, MPI_INT, received, ones, ones, MPI_INT, comm), MPI_ERR_ARG,
                "send displacements");
    CHECK_ERROR(MPI_Alltoallw(sent, ones, ones, NULL, received, ones, ones, good->send.types, comm), MPI_ERR_ARG,
                "send datatypes");
    CHECK_ERROR(MPI_Reduce_scatter(sent, received, NULL, MPI_INT, MPI_SUM, comm), MPI_ERR_ARG, "counts");
    CHECK_ERROR(MPI_Allgather(&received[good->root], 1, MPI_INT, received, 1, MPI_INT, comm), MPI_ERR_BUFFER,
                "same memory");
    CHECK_ERROR(MPI_Reduce(MPI_IN_PLACE, received, 1, MPI_INT, MPI_SUM, good->root ^ 1, comm), MPI_ERR_BUFFER,
                "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Alltoall_c(sent, INT64_MAX / 8, MPI_INT, received, INT64_MAX / 8, MPI_INT, comm), MPI_ERR_COUNT,
                "");
    free(good);
}

/* The schedule of the good call is at hand for the bad ones. */
static void a_repeated_call_is_checked_too(MPI_Comm comm)
{
    int one = 1, sum = 0;
    CHECK_EQUAL(MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_ERROR(MPI_Allreduce(&sum, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "MPI_Allreduce");
    CHECK_ERROR(MPI_Allreduce(&one, NULL, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "");
    CHECK_EQUAL(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(sum, size_of(comm) * size_of(comm));
}

static void wrong_lengths_hang_nobody(MPI_Comm comm, int count)
{
    int rank = rank_in(comm), size = size_of(comm),
        *numbers = test_allocate((size_t)(size + 2) * count, sizeof *numbers);
    int code = MPI_Bcast(numbers, rank == size - 1 ? count - 1 : count, MPI_INT, 0, comm);
    CHECK_ERROR(code, rank == size - 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS, "");
    code = MPI_Bcast(numbers, rank == size - 1 ? count + 1 : count, MPI_INT, 0, comm);
    CHECK_ERROR(code, rank == size - 1 ? MPI_ERR_OTHER : MPI_SUCCESS, rank == size - 1 ? "the same amount" : "");
    for (int culprit = 0; culprit < 2; culprit++) {
        MPI_Request request;
        int *blocks = numbers + 2 * count;
        MPI_Igather(numbers, rank == culprit ? count + 1 : count, MPI_INT, blocks, count, MPI_INT, 0, comm, &request);
        CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS, "");
        code = MPI_Scatter(blocks, count, MPI_INT, numbers, rank == culprit ? 0 : count, MPI_INT, 0, comm);
        CHECK_ERROR(code, rank == culprit ? MPI_ERR_TRUNCATE : MPI_SUCCESS, "");
    }
    free(numbers);
}

/* A result that lacks part of somebody's data is an error, however many ranks lie between. */
static void wrong_lengths_reach_all_who_depend_on_them(MPI_Comm comm, int culprit)
{
    int rank = rank_in(comm), sent[3] = {0}, received[ROOM], count = rank == culprit ? 2 : 3;
    int code = MPI_Reduce(sent, received, count, MPI_INT, MPI_SUM, culprit ^ 1, comm);
    CHECK(rank != (culprit ^ 1) || code != MPI_SUCCESS);
    CHECK(MPI_Allreduce(sent, received, count, MPI_INT, MPI_SUM, comm) != MPI_SUCCESS);
    CHECK_ERROR(MPI_Allgather(sent, count, MPI_INT, received, 3, MPI_INT, comm), MPI_ERR_OTHER, "the same amount");
    CHECK_ERROR(MPI_Scatter(received, 2, MPI_INT, sent, 3, MPI_INT, culprit, comm), MPI_ERR_OTHER, "the same amount");

    int one = 1, sum = 0;
    CHECK_EQUAL(MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(sum, size_of(comm));
}

struct entrant {
    MPI_Comm comm;
    int code;
};

/* The thread that is refused lets the other ranks into the barrier. */
static void *enter_barrier(void *state)
{
    struct entrant *entrant = state;
    entrant->code = MPI_Barrier(entrant->comm);
    for (int rank = 1; entrant->code != MPI_SUCCESS && rank < size_of(entrant->comm); rank++)
        MPI_Send(NULL, 0, MPI_INT, rank, 0, entrant->comm);
    return NULL;
}

static void threads_of_one_rank_are_told_about_endpoints(MPI_Comm comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    if (rank_in(comm) == 0) {
        struct entrant first = {copy, MPI_SUCCESS}, second = first;
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, enter_barrier, &second), 0);
        enter_barrier(&first);
        pthread_join(thread, NULL);
        CHECK((first.code == MPI_SUCCESS) != (second.code == MPI_SUCCESS));
        CHECK_ERROR(first.code | second.code, MPI_ERR_OTHER, "MPIX_COMM_ENDPOINTS");
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE);
        CHECK_EQUAL(MPI_Barrier(copy), MPI_SUCCESS);
    }
    MPI_Comm_free(&copy);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    for (int turn = 0; turn < size_of(comm); turn++) { /* a process remembers only so many messages */
        if (turn == rank_in(comm))
            every_call_checks_its_arguments(comm);
        MPI_Barrier(comm);
    }
    a_repeated_call_is_checked_too(comm);
    wrong_lengths_hang_nobody(comm, 2);
    wrong_lengths_hang_nobody(comm, 5000);
    for (int culprit = 0; culprit < size_of(comm); culprit++)
        wrong_lengths_reach_all_who_depend_on_them(comm, culprit);
    threads_of_one_rank_are_told_about_endpoints(comm);
}
