/* Several threads use one rank at once, and one thread's call ends another's wait. */
#include "circle.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 3, ROUNDS = 120, MAX_BYTES = 100000, JOBS = 300, JOB_TAG = 50, STOP_TAG = 51 };

struct worker {
    pthread_t thread;
    int index;
    struct circle circle;
    atomic_int *times_taken; /* for each job */
};

static void converse(const struct worker *worker, char *out, char *in)
{
    struct circle circle = worker->circle;
    int tag = worker->index;
    for (int round = 0; round < ROUNDS; round++) {
        int bytes = round % 10 == 9 ? MAX_BYTES : round, seed = round * THREADS + tag, flag = 0;
        MPI_Request requests[2];
        pattern_fill(out, bytes, seed + circle.rank);
        if (round % 4 == 0) {
            MPI_Sendrecv(out, bytes, MPI_BYTE, circle.right, tag, in, bytes, MPI_BYTE, circle.left, tag, circle.comm,
                         MPI_STATUS_IGNORE);
        } else if (round % 4 == 1) {
            MPI_Issend(out, bytes, MPI_BYTE, circle.right, tag, circle.comm, &requests[0]);
            MPI_Recv(in, bytes, MPI_BYTE, circle.left, tag, circle.comm, MPI_STATUS_IGNORE);
            MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        } else {
            MPI_Irecv(in, bytes, MPI_BYTE, circle.left, tag, circle.comm, &requests[0]);
            MPI_Isend(out, bytes, MPI_BYTE, circle.right, tag, circle.comm, &requests[1]);
            while (round % 16 == 2 && !flag)
                MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
        CHECK(pattern_holds(in, bytes, seed + circle.left));
    }
}

/* A job's number is its length, which only a matched probe lets a thread rely on. */
static void take_jobs(const struct worker *worker, char *in)
{
    for (;;) {
        MPI_Message message;
        MPI_Status status;
        MPI_Mprobe(worker->circle.left, MPI_ANY_TAG, worker->circle.comm, &message, &status);
        int job = count_in(&status, MPI_BYTE);
        MPI_Mrecv(in, job, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        if (status.MPI_TAG == STOP_TAG)
            return;
        CHECK(status.MPI_TAG == JOB_TAG && pattern_holds(in, job, job));
        worker->times_taken[job]++;
    }
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    char *out = test_allocate(MAX_BYTES, 1), *in = test_allocate(MAX_BYTES, 1);
    if (worker->times_taken)
        take_jobs(worker, in);
    else
        converse(worker, out, in);
    free(out);
    free(in);
    return NULL;
}

static void run_workers(struct circle circle, atomic_int *times_taken)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.index = i, .circle = circle, .times_taken = times_taken};
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int job = 0; times_taken && job < JOBS + THREADS; job++) {
        char data[JOBS + THREADS];
        pattern_fill(data, job, job);
        MPI_Send(data, job, MPI_BYTE, circle.right, job < JOBS ? JOB_TAG : STOP_TAG, circle.comm);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
}

static void *cancel_later(void *request)
{
    sleep_milliseconds(20);
    MPI_Cancel(request);
    return NULL;
}

static void *complete_later(void *request)
{
    sleep_milliseconds(20);
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static MPI_Status wait_while(void *(*other_thread)(void *), MPI_Request request)
{
    pthread_t thread;
    MPI_Request copy = request;
    MPI_Status status;
    CHECK_EQUAL(pthread_create(&thread, NULL, other_thread, &copy), 0);
    MPI_Wait(&request, &status);
    pthread_join(thread, NULL);
    CHECK(request == MPI_REQUEST_NULL);
    return status;
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    MPI_Comm_dup(comm, &circle.comm); /* a handle that means this rank on any thread */
    run_workers(circle, NULL);

    atomic_int times_taken[JOBS] = {0};
    MPI_Barrier(comm);
    run_workers(circle, times_taken);
    for (int job = 0; job < JOBS; job++)
        CHECK_EQUAL(times_taken[job], 1);

    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, circle.comm, &request);
    MPI_Status status = wait_while(cancel_later, request);
    CHECK(was_cancelled(&status));
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    status = wait_while(complete_later, request);
    CHECK_EMPTY_STATUS(status);
    MPI_Comm_free(&circle.comm);
}
