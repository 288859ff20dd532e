/* Loads for counting instructions. No call in a function named counted_... ever has to wait, so no spinning is counted:
 *
 *     WEFT_HELP=off valgrind --tool=callgrind --toggle-collect='counted_*' weft-load posted 100000
 *
 * Without WEFT_HELP=off the helper would do some of the work, uncounted. */
#include "load.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNTED static __attribute__((noinline))

enum {
    WARM_UPS = 100,
    LEAST_MATCHES = 100000,
    BATCH = 50, /* so few fit in a ring, and one turn reads them all */
};

static void send_one(const struct rank *rank, int to, int tag, uint64_t value)
{
    MPI_Send(&value, 1, MPI_UINT64_T, to, tag, rank->comm);
}

static void receive_one(const struct rank *rank, int from, int tag, uint64_t wanted)
{
    uint64_t value;
    MPI_Recv(&value, 1, MPI_UINT64_T, from, tag, rank->comm, MPI_STATUS_IGNORE);
    expect("a message", value, wanted);
}

COUNTED void counted_echo(const struct rank *rank, uint64_t value)
{
    receive_one(rank, 1 - rank->number, 0, value);
    send_one(rank, 1 - rank->number, 0, value + 1);
}

/* Gives the end of a pipe of ours to read, and the end of the other rank's to write. */
static void join_by_pipes(const struct rank *rank, int ends[2])
{
    require_one_host(rank);
    int own[2];
    char ours[64] = "", theirs[64];
    if (pipe(own) != 0)
        bench_fail("cannot make a pipe");
    snprintf(ours, sizeof ours, "/proc/%d/fd/%d", (int)getpid(), own[1]);
    MPI_Sendrecv(ours, sizeof ours, MPI_CHAR, 1 - rank->number, 0, theirs, sizeof theirs, MPI_CHAR, 1 - rank->number, 0,
                 rank->comm, MPI_STATUS_IGNORE);
    ends[0] = own[0];
    ends[1] = open(theirs, O_WRONLY);
    if (ends[1] < 0)
        bench_fail("cannot open %s", theirs);
    MPI_Barrier(rank->comm);
    close(own[1]);
}

/* A ping-pong in which a pipe tells the receiver that the message has been sent. */
static void paced(const struct rank *rank)
{
    int ends[2], other = 1 - rank->number;
    join_by_pipes(rank, ends);
    uint64_t value = (uint64_t)other;
    if (rank->number == 0)
        send_one(rank, other, 0, 0);
    for (int i = 0; i < WARM_UPS; i++, value += 2) {
        receive_one(rank, other, 0, value);
        send_one(rank, other, 0, value + 1);
    }
    char token = 0;
    bool is_joined = rank->number == 1 || write(ends[1], &token, 1) == 1;
    for (long i = 0; is_joined && i < rank->count; i++, value += 2) {
        is_joined = read(ends[0], &token, 1) == 1;
        counted_echo(rank, value);
        is_joined &= write(ends[1], &token, 1) == 1;
    }
    if (!is_joined)
        bench_fail("the pipe to rank %d broke", other);
    if (rank->number == 1)
        receive_one(rank, other, 0, value);
    MPI_Barrier(rank->comm);
    close(ends[0]);
    close(ends[1]);
    report(rank, "counted", 2.0 * (double)rank->count);
}

static int *shuffled_tags(int count)
{
    int *tags = new_buffer((size_t)count * sizeof *tags);
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < count; i++) {
        int other = (int)(nrand48(seed) % (i + 1));
        tags[i] = tags[other];
        tags[other] = i;
    }
    return tags;
}

COUNTED void counted_post(const struct rank *rank, uint64_t values[], MPI_Request requests[])
{
    for (int tag = 0; tag < rank->count; tag++)
        MPI_Irecv(&values[tag], 1, MPI_UINT64_T, 0, tag, rank->comm, &requests[tag]);
}

COUNTED void counted_waits(const int tags[], int count, MPI_Request requests[])
{
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[tags[i]], MPI_STATUS_IGNORE);
}

static int batch_from(int first, int count)
{
    return count - first < BATCH ? count - first : BATCH;
}

/* The rank sends to itself, uncounted. Short queues are filled again and again. */
static void posted(const struct rank *rank)
{
    int count = (int)rank->count, *tags = shuffled_tags(count), matches = 0;
    uint64_t *values = new_buffer((size_t)count * sizeof *values);
    MPI_Request *requests = new_buffer((size_t)count * sizeof *requests);
    for (; matches < LEAST_MATCHES; matches += count) {
        counted_post(rank, values, requests);
        for (int first = 0; first < count; first += BATCH) {
            for (int i = first; i < first + batch_from(first, count); i++)
                send_one(rank, 0, tags[i], (uint64_t)matches + (uint64_t)tags[i]);
            counted_waits(&tags[first], batch_from(first, count), requests);
        }
        for (int tag = 0; tag < count; tag++)
            expect("a message", values[tag], (uint64_t)matches + (uint64_t)tag);
    }
    report(rank, "counted", matches);
    free(tags);
    free(values);
    free(requests);
}

COUNTED void counted_turn(const struct rank *rank)
{
    expect("the result of MPIX_Progress", (uint64_t)MPIX_Progress(rank->comm), MPI_SUCCESS);
}

COUNTED void counted_receives(const struct rank *rank, const int tags[], const uint64_t values[])
{
    for (int i = 0; i < rank->count; i++)
        receive_one(rank, 0, tags[i], values[tags[i]]);
}

static void unexpected(const struct rank *rank)
{
    int count = (int)rank->count, *tags = shuffled_tags(count), matches = 0;
    uint64_t *values = new_buffer((size_t)count * sizeof *values);
    MPI_Request *requests = new_buffer((size_t)count * sizeof *requests);
    for (; matches < LEAST_MATCHES; matches += count) {
        for (int first = 0; first < count; first += BATCH) {
            for (int tag = first; tag < first + batch_from(first, count); tag++) {
                values[tag] = (uint64_t)matches + (uint64_t)tag;
                MPI_Isend(&values[tag], 1, MPI_UINT64_T, 0, tag, rank->comm, &requests[tag]);
            }
            counted_turn(rank);
        }
        counted_receives(rank, tags, values);
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    }
    report(rank, "counted", matches);
    free(tags);
    free(values);
    free(requests);
}

const struct load counted_loads[] = {
    {"paced", "COUNT round trips in which no receive waits", 2000, 2, 2, paced},
    {"posted", "COUNT receives of distinct tags, matched out of order", 100000, 1, 1, posted},
    {"unexpected", "COUNT unexpected messages of distinct tags, received out of order", 100000, 1, 1, unexpected},
    {0},
};
