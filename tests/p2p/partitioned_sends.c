/* Partitions flow as they become ready, from any thread, however the two sides divide and lay out the message. */
#include "circle.h"

#include <pthread.h>

enum { THREADS = 3, TAG = 4 };

struct pair {
    MPI_Request send;
    MPI_Request receive;
};

static void start(struct pair *pair)
{
    MPI_Start(&pair->send);
    MPI_Start(&pair->receive);
}

static MPI_Status finish(struct pair *pair)
{
    MPI_Status status;
    CHECK_EQUAL(MPI_Wait(&pair->send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Wait(&pair->receive, &status), MPI_SUCCESS);
    return status;
}

static void free_pair(struct pair *pair)
{
    MPI_Request_free(&pair->send);
    MPI_Request_free(&pair->receive);
}

static bool has_arrived(MPI_Request receive, int partition)
{
    int flag = -1;
    MPI_Parrived(receive, partition, &flag);
    return flag;
}

/* Six partitions go into four, with gaps between the receiver's words. */
static void partitions_arrive_one_by_one(struct circle circle, int twelfth)
{
    int words = 12 * twelfth;
    int *out = test_allocate(words, sizeof *out), *in = test_allocate(2 * words, sizeof *in);
    struct pair pair;
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Precv_init(in, 4, 3 * twelfth, spaced, circle.left, TAG, circle.comm, MPI_INFO_NULL, &pair.receive);
    MPI_Psend_init(out, 6, 2 * twelfth, MPI_INT, circle.right, TAG, circle.comm, MPI_INFO_NULL, &pair.send);
    MPI_Type_free(&spaced);
    CHECK(has_arrived(pair.receive, 0) && has_arrived(MPI_REQUEST_NULL, 0));
    for (int round = 0; round < 3; round++) {
        start(&pair);
        for (int i = 0; i < words; i++)
            out[i] = i + round + circle.rank;
        MPI_Pready_range(4, 5, pair.send);
        while (!has_arrived(pair.receive, 3)) {
        }
        CHECK_EQUAL(in[2 * (words - 1)], words - 1 + round + circle.left);
        CHECK(!has_arrived(pair.receive, 2) && !is_complete(pair.send));
        MPI_Barrier(circle.comm);
        MPI_Pready_list(3, (int[]){3, 0, 1}, pair.send);
        MPI_Pready(2, pair.send);
        MPI_Status status = finish(&pair);
        CHECK_STATUS(status, circle.left, TAG, words * sizeof *in);
        for (int i = 0; i < words; i++)
            CHECK(in[2 * i] == i + round + circle.left && in[2 * i + 1] == 0);
    }
    free_pair(&pair);
    free(out);
    free(in);
}

/* Rounds in a row teach the sender to gather its partitions. One that it marks alone must still leave. */
static void gathered_partitions_are_not_held_back(struct circle circle, int words)
{
    enum { PARTITIONS = 40, ROUNDS = 60, ROUNDS_PER_PAUSE = 25 };
    int *out = test_allocate(PARTITIONS * words, sizeof *out), *in = test_allocate(PARTITIONS * words, sizeof *in);
    struct pair pair;
    MPI_Precv_init(in, PARTITIONS, words, MPI_INT, circle.left, TAG, circle.comm, MPI_INFO_NULL, &pair.receive);
    MPI_Psend_init(out, PARTITIONS, words, MPI_INT, circle.right, TAG, circle.comm, MPI_INFO_NULL, &pair.send);
    for (int round = 1; round <= ROUNDS; round++) {
        start(&pair);
        for (int i = 0; i < PARTITIONS * words; i++)
            out[i] = i + round + circle.rank;
        MPI_Pready(0, pair.send);
        if (round % ROUNDS_PER_PAUSE == 0) {
            while (!has_arrived(pair.receive, 0)) {
            }
            CHECK_EQUAL(in[words - 1], words - 1 + round + circle.left);
            MPI_Barrier(circle.comm);
        }
        for (int partition = 1; partition < PARTITIONS; partition++)
            MPI_Pready(round % 2 ? partition : PARTITIONS - partition, pair.send);
        finish(&pair);
        for (int i = 0; i < PARTITIONS * words; i++)
            CHECK_EQUAL(in[i], i + round + circle.left);
    }
    free_pair(&pair);
    free(out);
    free(in);
}

enum { MANY = 600, PARTITION_BYTES = 999 };

struct worker {
    pthread_t thread;
    int first;
    struct circle circle;
    struct pair pair;
    char *out;
    const char *in;
};

static void *fill_and_check(void *argument)
{
    const struct worker *worker = argument;
    for (int i = worker->first; i < MANY; i += THREADS) {
        pattern_fill(worker->out + i * PARTITION_BYTES, PARTITION_BYTES, i + worker->circle.rank);
        MPI_Pready(i, worker->pair.send);
    }
    for (int i = worker->first; i < MANY; i += THREADS) {
        while (!has_arrived(worker->pair.receive, i)) {
        }
        CHECK(pattern_holds(worker->in + i * PARTITION_BYTES, PARTITION_BYTES, i + worker->circle.left));
    }
    return NULL;
}

static void threads_mark_while_another_waits(struct circle circle)
{
    char *out = test_allocate(MANY, PARTITION_BYTES), *in = test_allocate(MANY, PARTITION_BYTES);
    struct pair pair;
    struct worker workers[THREADS];
    MPI_Psend_init_c(out, MANY, PARTITION_BYTES, MPI_BYTE, circle.right, TAG, circle.comm, MPI_INFO_NULL, &pair.send);
    MPI_Precv_init_c(in, MANY, PARTITION_BYTES, MPI_BYTE, circle.left, TAG, circle.comm, MPI_INFO_NULL, &pair.receive);
    start(&pair);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.first = i, .circle = circle, .pair = pair, .out = out, .in = in};
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, fill_and_check, &workers[i]), 0);
    }
    finish(&pair);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    free_pair(&pair);
    free(out);
    free(in);
}

/* Neither the order of starting, nor a pair that was freed unused, nor a plain message with the same tag disturbs it.
 */
static void requests_pair_in_the_order_made(struct circle circle)
{
    struct pair pairs[3];
    int out[] = {10, 11, 12}, in[3] = {0}, plain = 0;
    for (int i = 0; i < 3; i++) {
        MPI_Precv_init(&in[i], 1, 1, MPI_INT, circle.left, TAG, circle.comm, MPI_INFO_NULL, &pairs[i].receive);
        if (i == 0)
            MPI_Request_free(&pairs[0].receive);
    }
    MPI_Barrier(circle.comm);
    for (int i = 0; i < 3; i++)
        MPI_Psend_init(&out[i], 1, 1, MPI_INT, circle.right, TAG, circle.comm, MPI_INFO_NULL, &pairs[i].send);
    MPI_Request_free(&pairs[0].send);
    MPI_Sendrecv(&circle.rank, 1, MPI_INT, circle.right, TAG, &plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 circle.comm, MPI_STATUS_IGNORE);
    MPI_Startall(4, (MPI_Request[]){pairs[2].send, pairs[1].send, pairs[1].receive, pairs[2].receive});
    MPI_Pready(0, pairs[2].send);
    MPI_Pready(0, pairs[1].send);
    for (int i = 1; i < 3; i++) {
        finish(&pairs[i]);
        free_pair(&pairs[i]);
    }
    CHECK(in[0] == 0 && in[1] == 11 && in[2] == 12 && plain == circle.left);
}

static void empty_transfers_complete(struct circle circle)
{
    for (int form = 0; form < 4; form++) {
        int partitions = form % 2 * 3, left = form < 2 ? circle.left : MPI_PROC_NULL;
        struct pair pair;
        MPI_Psend_init(NULL, partitions, 0, MPI_INT, form < 2 ? circle.right : MPI_PROC_NULL, TAG, circle.comm,
                       MPI_INFO_NULL, &pair.send);
        MPI_Precv_init(NULL, partitions, 0, MPI_INT, left, TAG, circle.comm, MPI_INFO_NULL, &pair.receive);
        for (int round = 0; round < 2; round++) {
            start(&pair);
            CHECK_EQUAL(MPI_Pready_list(partitions, (int[]){2, 0, 1}, pair.send), MPI_SUCCESS);
            MPI_Status status = finish(&pair);
            CHECK_STATUS(status, left, form < 2 ? TAG : MPI_ANY_TAG, 0);
        }
        free_pair(&pair);
    }
}

static void mistakes_are_refused(struct circle circle)
{
    MPI_Comm comm = circle.comm;
    int out[] = {1, 2, 3, 4}, in[4] = {0}, flag;
    struct pair pair;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    CHECK_ERROR(MPI_Psend_init(out, -2, 1, MPI_INT, 0, TAG, comm, MPI_INFO_NULL, &pair.send), MPI_ERR_ARG, "-2");
    CHECK_ERROR(MPI_Psend_init_c(out, 4, INT64_MAX / 2, MPI_INT, 0, TAG, comm, MPI_INFO_NULL, &pair.send),
                MPI_ERR_COUNT, "overflow");
    CHECK_ERROR(MPI_Precv_init(in, 1, 1, MPI_INT, MPI_ANY_SOURCE, TAG, comm, MPI_INFO_NULL, &pair.receive),
                MPI_ERR_RANK, "MPI_ANY_SOURCE");
    CHECK_ERROR(MPI_Precv_init(in, 1, 1, MPI_INT, 0, MPI_ANY_TAG, comm, MPI_INFO_NULL, &pair.receive), MPI_ERR_TAG,
                "MPI_ANY_TAG");
    MPI_Psend_init(out, 4, 1, MPI_INT, circle.right, TAG, comm, MPI_INFO_NULL, &pair.send);
    MPI_Precv_init(in, 1, 3, MPI_INT, circle.left, TAG, comm, MPI_INFO_NULL, &pair.receive);
    CHECK_ERROR(MPI_Pready(0, pair.send), MPI_ERR_REQUEST, "MPI_Start");
    start(&pair);
    CHECK_ERROR(MPI_Pready_range(2, 4, pair.send), MPI_ERR_ARG, "partition 4 is outside 0..3");
    CHECK_ERROR(MPI_Pready_list(2, (int[]){1, 1}, pair.send), MPI_ERR_ARG, "partition 1 is already");
    CHECK_ERROR(MPI_Parrived(pair.receive, 1, &flag), MPI_ERR_ARG, "partition 1 is outside 0..0");
    CHECK_ERROR(MPI_Cancel(&pair.send), MPI_ERR_REQUEST, "cannot be cancelled");
    CHECK_EQUAL(MPI_Pready_range(0, 3, pair.send), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Wait(&pair.send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_ERROR(MPI_Wait(&pair.receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "16 bytes");
    CHECK(in[2] == 3 && in[3] == 0);
    free_pair(&pair);
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    partitions_arrive_one_by_one(circle, 1);
    partitions_arrive_one_by_one(circle, 40001);
    gathered_partitions_are_not_held_back(circle, 1);
    gathered_partitions_are_not_held_back(circle, 300);
    threads_mark_while_another_waits(circle);
    requests_pair_in_the_order_made(circle);
    empty_transfers_complete(circle);
    mistakes_are_refused(circle);
}
