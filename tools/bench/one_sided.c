/* One-sided cases. The leader of each pair is the origin, under lock-all; its partner waits in a barrier. */
#include "bench.h"

#include <string.h>

static void open_allocated_window(struct run *run)
{
    void *memory;
    MPI_Win_allocate((MPI_Aint)run->bytes, 1, MPI_INFO_NULL, run->comm, &memory, &run->window);
    memset(memory, 0, run->bytes);
    MPI_Barrier(run->comm);
    MPI_Win_lock_all(0, run->window);
}

static void close_window(struct run *run)
{
    MPI_Win_unlock_all(run->window);
    MPI_Win_free(&run->window);
}

static void put_get(struct run *run, long iterations)
{
    int count = (int)run->bytes;
    for (long i = 0; i < iterations && run->leads; i++) {
        write_lines(run->out, run->bytes, ++run->round);
        MPI_Put(run->out, count, MPI_BYTE, run->partner, 0, count, MPI_BYTE, run->window);
        MPI_Win_flush(run->partner, run->window);
        MPI_Get(run->in, count, MPI_BYTE, run->partner, 0, count, MPI_BYTE, run->window);
        MPI_Win_flush(run->partner, run->window);
        check_lines(run->in, run->bytes, run->round);
    }
}

static void fetch_add(struct run *run, long iterations)
{
    const uint64_t one = 1;
    for (long i = 0; i < iterations && run->leads; i++) {
        MPI_Fetch_and_op(&one, run->in, MPI_UINT64_T, run->partner, 0, MPI_SUM, run->window);
        MPI_Win_flush(run->partner, run->window);
        check_lines(run->in, sizeof one, run->round++);
    }
}

const struct bench_case one_sided_cases[] = {
    {"put-get", "put, flush, get, flush", 8, true, 1, 1, open_allocated_window, put_get, close_window},
    {"fetch-add", "fetch-and-add, flush", 8, false, 1, 1, open_allocated_window, fetch_add, close_window},
    {0},
};
