/* One-sided cases that open and close an epoch each time, on a window that is created over the program's memory. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

/* It has two halves, which fence epochs take in turn, so that one is read while the other is filled. */
static void create_window(struct run *run, void *memory)
{
    run->scratch = memset(memory, 0, 2 * whole_words(run));
    MPI_Win_create(memory, (MPI_Aint)(2 * whole_words(run)), sizeof(double), MPI_INFO_NULL, run->comm, &run->window);
}

static void open_on_malloc(struct run *run)
{
    create_window(run, new_buffer(2 * whole_words(run)));
}

static void close_on_malloc(struct run *run)
{
    MPI_Win_free(&run->window);
    free(run->scratch);
}

static void open_on_alloc_mem(struct run *run)
{
    void *memory;
    MPI_Alloc_mem((MPI_Aint)(2 * whole_words(run) + 1), MPI_INFO_NULL, &memory);
    create_window(run, memory);
}

static void close_on_alloc_mem(struct run *run)
{
    MPI_Win_free(&run->window);
    MPI_Free_mem(run->scratch);
}

static void fence(struct run *run, long iterations)
{
    int count = doubles_in(run), next = (run->rank + 1) % run->size;
    MPI_Win_fence(0, run->window);
    for (long i = 0; i < iterations; i++) {
        MPI_Aint half = ++run->round % 2 ? count : 0;
        write_lines(run->out, whole_words(run), run->round);
        MPI_Put(run->out, count, MPI_DOUBLE, next, half, count, MPI_DOUBLE, run->window);
        MPI_Win_fence(0, run->window);
        check_lines((double *)run->scratch + half, whole_words(run), run->round);
    }
}

/* The leader of each pair is the origin, and its partner waits in a collective. */
static void lock(struct run *run, long iterations)
{
    int count = doubles_in(run);
    for (long i = 0; i < iterations && run->leads; i++) {
        write_lines(run->out, whole_words(run), 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, run->partner, 0, run->window);
        MPI_Accumulate(run->out, count, MPI_UINT64_T, run->partner, 0, count, MPI_UINT64_T, MPI_SUM, run->window);
        MPI_Win_flush(run->partner, run->window);
        MPI_Get(run->in, count, MPI_UINT64_T, run->partner, 0, count, MPI_UINT64_T, run->window);
        MPI_Win_unlock(run->partner, run->window);
        check_summed_lines(run->in, whole_words(run), ++run->round, 1);
    }
}

#define EPOCH_CASE(title, text, memory, epoch, way)                                                                    \
    {                                                                                                                  \
        .name = (title), .meaning = (text), .default_bytes = 8, .has_sizes = true, .buffers = 1, .operations = 1,      \
        .prepare = open_on_##memory, .iterate = (epoch), .finish = close_on_##memory,                                  \
        .traffic = {.direction = (way), .messages = 1},                                                                \
    }

const struct bench_case epoch_cases[] = {
    EPOCH_CASE("fence", "a put to the next rank and a fence, on a created window", malloc, fence, BOTH_WAYS),
    EPOCH_CASE("lock", "lock, accumulate, flush, get and unlock, on a created window", malloc, lock, BY_ORIGIN),
    EPOCH_CASE("fence-alloc", "fence, where the memory is from Alloc_mem", alloc_mem, fence, BOTH_WAYS),
    EPOCH_CASE("lock-alloc", "lock, where the memory is from Alloc_mem", alloc_mem, lock, BY_ORIGIN),
    {0},
};
