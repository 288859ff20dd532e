/* Point-to-point cases. Each rank works with its partner, so more than two ranks make several pairs at once. */
#include "bench.h"

#include <stdlib.h>

enum { BULK_WINDOW = 8, STRIDE = 8 };

/* `span` is the memory that `count` of `type` covers. */
static inline void ping_pong(struct run *run, long iterations, int count, MPI_Datatype type, size_t span)
{
    for (long i = 0; i < iterations && run->partner != MPI_PROC_NULL; i++) {
        uint64_t value = ++run->round;
        if (run->leads) {
            write_lines(run->out, span, value);
            MPI_Send(run->out, count, type, run->partner, run->tag, run->comm);
        }
        MPI_Recv(run->in, count, type, run->partner, run->tag, run->comm, MPI_STATUS_IGNORE);
        check_lines(run->in, span, value);
        if (!run->leads) {
            write_lines(run->out, span, value);
            MPI_Send(run->out, count, type, run->partner, run->tag, run->comm);
        }
    }
}

static void latency(struct run *run, long iterations)
{
    ping_pong(run, iterations, (int)run->bytes, MPI_BYTE, run->bytes);
}

static void make_strided_type(struct run *run)
{
    MPI_Type_vector((int)(run->bytes / sizeof(double)), 1, STRIDE, MPI_DOUBLE, &run->type);
    MPI_Type_commit(&run->type);
}

static void strided(struct run *run, long iterations)
{
    ping_pong(run, iterations, 1, run->type, run->bytes / sizeof(double) * LINE);
}

static void free_type(struct run *run)
{
    MPI_Type_free(&run->type);
}

static inline void windows_of(int window, struct run *run, long iterations)
{
    MPI_Request requests[WIDEST_WINDOW];
    size_t bytes = run->bytes, spacing = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    for (long i = 0; i < iterations && run->partner != MPI_PROC_NULL; i++, run->round += (uint64_t)window) {
        for (int k = 0; k < window; k++) {
            size_t offset = (size_t)k * spacing;
            if (run->leads) {
                write_lines((char *)run->out + offset, bytes, run->round + (uint64_t)k);
                MPI_Isend((char *)run->out + offset, (int)bytes, MPI_BYTE, run->partner, run->tag, run->comm,
                          &requests[k]);
            } else {
                MPI_Irecv((char *)run->in + offset, (int)bytes, MPI_BYTE, run->partner, run->tag, run->comm,
                          &requests[k]);
            }
        }
        MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
        if (run->leads) {
            MPI_Recv(NULL, 0, MPI_BYTE, run->partner, run->tag, run->comm, MPI_STATUS_IGNORE);
            continue;
        }
        for (int k = 0; k < window; k++)
            check_lines((char *)run->in + (size_t)k * spacing, bytes, run->round + (uint64_t)k);
        MPI_Send(NULL, 0, MPI_BYTE, run->partner, run->tag, run->comm);
    }
}

static void stream(struct run *run, long iterations)
{
    windows_of(window_for(run->bytes), run, iterations);
}

static void bandwidth(struct run *run, long iterations)
{
    windows_of(BULK_WINDOW, run, iterations);
}

/* As a program does that cannot know what will come. */
static void probed(struct run *run, long iterations)
{
    for (long i = 0; i < 2 * iterations && run->partner != MPI_PROC_NULL; i++) {
        if (++run->round % 2 == run->leads) {
            write_lines(run->out, run->bytes, run->round);
            MPI_Send(run->out, (int)run->bytes, MPI_BYTE, run->partner, run->tag, run->comm);
            continue;
        }
        int count;
        MPI_Status status;
        MPI_Probe(run->partner, run->tag, run->comm, &status);
        MPI_Get_count(&status, MPI_BYTE, &count);
        void *fresh = malloc((size_t)count + 1);
        if (!fresh)
            bench_fail("no memory for a message of %d bytes", count);
        MPI_Recv(fresh, count, MPI_BYTE, run->partner, run->tag, run->comm, MPI_STATUS_IGNORE);
        check_lines(fresh, (size_t)count, run->round);
        free(fresh);
    }
}

const struct bench_case message_cases[] = {
    {.name = "latency",
     .meaning = "one way of a ping-pong",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 2,
     .iterate = latency,
     .threads_may_share = true,
     .traffic = {.direction = THERE_AND_BACK, .messages = 1}},
    {.name = "stream",
     .meaning = "one message of a window of 64, or of 32 MiB",
     .default_bytes = 8,
     .has_sizes = true,
     .has_window = true,
     .buffers = 1,
     .operations = 1,
     .iterate = stream,
     .threads_may_share = true,
     .traffic = {.direction = ONE_WAY, .messages = A_WINDOW}},
    {.name = "bandwidth",
     .meaning = "one message of a window of 8",
     .default_bytes = 1 << 20,
     .has_sizes = true,
     .buffers = BULK_WINDOW,
     .operations = BULK_WINDOW,
     .iterate = bandwidth,
     .threads_may_share = true,
     .traffic = {.direction = ONE_WAY, .messages = BULK_WINDOW}},
    {.name = "strided",
     .meaning = "one way of doubles at stride 8",
     .default_bytes = 8192,
     .has_sizes = true,
     .buffers = STRIDE,
     .operations = 2,
     .prepare = make_strided_type,
     .iterate = strided,
     .finish = free_type,
     .threads_may_share = true},
    {.name = "probed",
     .meaning = "one way of a ping-pong by Probe, and Recv into fresh memory",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 2,
     .iterate = probed,
     .threads_may_share = true,
     .traffic = {.direction = THERE_AND_BACK, .messages = 1}},
    {0},
};
