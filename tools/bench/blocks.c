/* Collectives that move a block for each rank. The size is of a block, and is cut to whole words. */
#include "bench.h"

#include <stdlib.h>

enum { SHARES = 256 };

static char *block_of(const struct run *run, void *buffer, int rank)
{
    return (char *)buffer + (size_t)rank * whole_words(run);
}

static uint64_t value_between(const struct run *run, int from, int to)
{
    return run->round + ((uint64_t)to << 32) + (uint64_t)from;
}

/* In turn, so that none runs ahead. */
static int next_root(struct run *run)
{
    return (int)(++run->round % (uint64_t)run->size);
}

static void write_blocks(const struct run *run)
{
    for (int to = 0; to < run->size; to++)
        write_lines(block_of(run, run->out, to), whole_words(run), value_between(run, run->rank, to));
}

static void check_blocks(const struct run *run, int to)
{
    for (int from = 0; from < run->size; from++)
        check_lines(block_of(run, run->in, from), whole_words(run), value_between(run, from, to));
}

static void scatter(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        int root = next_root(run);
        if (run->rank == root)
            write_blocks(run);
        MPI_Scatter(run->out, doubles_in(run), MPI_DOUBLE, run->in, doubles_in(run), MPI_DOUBLE, root, run->comm);
        check_lines(run->in, whole_words(run), value_between(run, root, run->rank));
    }
}

static void gather(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        int root = next_root(run);
        write_lines(run->out, whole_words(run), value_between(run, run->rank, root));
        MPI_Gather(run->out, doubles_in(run), MPI_DOUBLE, run->in, doubles_in(run), MPI_DOUBLE, root, run->comm);
        if (run->rank == root)
            check_blocks(run, root);
    }
}

static void allgather(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        run->round++;
        write_lines(run->out, whole_words(run), value_between(run, run->rank, 0));
        MPI_Allgather(run->out, doubles_in(run), MPI_DOUBLE, run->in, doubles_in(run), MPI_DOUBLE, run->comm);
        check_blocks(run, 0);
    }
}

static void alltoall(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        run->round++;
        write_blocks(run);
        MPI_Alltoall(run->out, doubles_in(run), MPI_DOUBLE, run->in, doubles_in(run), MPI_DOUBLE, run->comm);
        check_blocks(run, run->rank);
    }
}

/* The v forms */

struct layout {
    int *counts, *starts;
};

static void make_layout(struct run *run)
{
    run->scratch = new_buffer(2 * sizeof(int) * (size_t)run->size);
}

static void free_layout(struct run *run)
{
    free(run->scratch);
}

/* Of this round's blocks between `rank` and each other, either way. They have the size on average, and up to half more
 * or less. */
static struct layout next_layout(struct run *run, int rank)
{
    struct layout layout = {run->scratch, (int *)run->scratch + run->size};
    run->round++;
    for (int other = 0, start = 0; other < run->size; start += layout.counts[other++]) {
        uint64_t mixed =
            (run->round * run->round + run->round * (uint64_t)(rank + other)) * UINT64_C(0x9e3779b97f4a7c15);
        long shares = (long)(mixed >> 32) % SHARES + SHARES / 2;
        layout.counts[other] = (int)((doubles_in(run) * shares + SHARES - 1) / SHARES);
        layout.starts[other] = start;
    }
    return layout;
}

static void check_layout(const struct run *run, struct layout layout, int to)
{
    for (int from = 0; from < run->size; from++)
        check_lines((double *)run->in + layout.starts[from], (size_t)layout.counts[from] * sizeof(double),
                    value_between(run, from, to));
}

static void gatherv(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        struct layout layout = next_layout(run, 0);
        int root = (int)(run->round % (uint64_t)run->size), count = layout.counts[run->rank];
        write_lines(run->out, (size_t)count * sizeof(double), value_between(run, run->rank, root));
        MPI_Gatherv(run->out, count, MPI_DOUBLE, run->in, layout.counts, layout.starts, MPI_DOUBLE, root, run->comm);
        if (run->rank == root)
            check_layout(run, layout, root);
    }
}

static void allgatherv(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        struct layout layout = next_layout(run, 0);
        int count = layout.counts[run->rank];
        write_lines(run->out, (size_t)count * sizeof(double), value_between(run, run->rank, 0));
        MPI_Allgatherv(run->out, count, MPI_DOUBLE, run->in, layout.counts, layout.starts, MPI_DOUBLE, run->comm);
        check_layout(run, layout, 0);
    }
}

static void alltoallv(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        struct layout layout = next_layout(run, run->rank);
        for (int to = 0; to < run->size; to++)
            write_lines((double *)run->out + layout.starts[to], (size_t)layout.counts[to] * sizeof(double),
                        value_between(run, run->rank, to));
        MPI_Alltoallv(run->out, layout.counts, layout.starts, MPI_DOUBLE, run->in, layout.counts, layout.starts,
                      MPI_DOUBLE, run->comm);
        check_layout(run, layout, run->rank);
    }
}

#define BLOCK_CASE(call, text, way, own)                                                                               \
    {                                                                                                                  \
        .name = #call, .meaning = (text), .default_bytes = 8, .has_sizes = true, .has_blocks = true, .buffers = 1,     \
        .operations = 1, .iterate = (call), .traffic = {.direction = (way), .messages = 1, .own_block = (own)},        \
    }

#define VARYING_CASE(call, way, own)                                                                                   \
    {                                                                                                                  \
        .name = #call, .meaning = "the same with counts that change in each call", .default_bytes = 8,                 \
        .has_sizes = true, .has_blocks = true, .buffers = 2, .operations = 1, .prepare = make_layout,                  \
        .iterate = (call), .finish = free_layout, .traffic = {.direction = (way), .messages = 1, .own_block = (own)},  \
    }

const struct bench_case block_cases[] = {
    BLOCK_CASE(scatter, "one scatter, from each root in turn; the size is of a block", FROM_EACH_IN_TURN,
               A_FURTHER_BLOCK),
    BLOCK_CASE(gather, "one gather, to each root in turn; the size is of a block", TO_EACH_IN_TURN, A_FURTHER_BLOCK),
    VARYING_CASE(gatherv, TO_EACH_IN_TURN, A_FURTHER_BLOCK),
    BLOCK_CASE(allgather, "one allgather; the size is of a block", BOTH_WAYS, THE_BLOCK_SENT),
    VARYING_CASE(allgatherv, BOTH_WAYS, THE_BLOCK_SENT),
    BLOCK_CASE(alltoall, "one alltoall; the size is of a block", BOTH_WAYS, A_FURTHER_BLOCK),
    VARYING_CASE(alltoallv, BOTH_WAYS, A_FURTHER_BLOCK),
    {0},
};
