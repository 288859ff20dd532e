/* One-sided cases. The leader of each pair is the origin, under lock-all. Unless the case says otherwise, its partner
 * waits in a barrier. */
#include "bench.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const double nap_nanoseconds = 1e6, patience_nanoseconds = 10e9;

/* A created window's memory. */
struct exposed {
    uint64_t value;
    _Atomic uint64_t finished_round; /* the origin sets it when it needs its target no longer */
};

static void allocate_window(struct run *run, MPI_Info info)
{
    void *memory;
    MPI_Win_allocate((MPI_Aint)run->bytes, 1, info, run->comm, &memory, &run->window);
    if (run->bytes > 0)
        memset(memory, 0, run->bytes);
    MPI_Barrier(run->comm);
    MPI_Win_lock_all(0, run->window);
}

static void open_allocated_window(struct run *run)
{
    allocate_window(run, MPI_INFO_NULL);
}

static uint64_t value_of(int rank)
{
    return UINT64_C(0x0101010101010101) + (uint64_t)rank;
}

static void open_created_window(struct run *run)
{
    struct exposed *exposed = run->scratch = new_buffer(sizeof *exposed);
    exposed->value = value_of(run->rank);
    MPI_Win_create(exposed, sizeof *exposed, 1, MPI_INFO_NULL, run->comm, &run->window);
    MPI_Win_lock_all(0, run->window);
}

static void close_window(struct run *run)
{
    MPI_Win_unlock_all(run->window);
    MPI_Win_free(&run->window);
    free(run->scratch);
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

#ifdef WEFT_VERSION
static void open_ordered_window(struct run *run)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_ordered", "true");
    allocate_window(run, info);
    MPI_Info_free(&info);
}

static void ordered(struct run *run, long iterations)
{
    int count = (int)run->bytes;
    for (long i = 0; i < iterations && run->leads; i++) {
        write_lines(run->out, run->bytes, ++run->round);
        MPI_Put(run->out, count, MPI_BYTE, run->partner, 0, count, MPI_BYTE, run->window);
        MPI_Get(run->in, count, MPI_BYTE, run->partner, 0, count, MPI_BYTE, run->window);
        MPI_Win_flush(run->partner, run->window);
        check_lines(run->in, run->bytes, run->round);
    }
}
#endif

/* The origin gets, while the target repeats `meanwhile` until its own memory says that the origin has finished. */
static void get_from_target(void (*meanwhile)(const struct run *run), struct run *run, long iterations)
{
    uint64_t round = ++run->round;
    if (run->leads) {
        for (long i = 0; i < iterations; i++) {
            write_lines(run->in, sizeof round, 0);
            MPI_Get(run->in, 1, MPI_UINT64_T, run->partner, 0, 1, MPI_UINT64_T, run->window);
            MPI_Win_flush(run->partner, run->window);
            check_lines(run->in, sizeof round, value_of(run->partner));
        }
        MPI_Accumulate(&round, 1, MPI_UINT64_T, run->partner, offsetof(struct exposed, finished_round), 1, MPI_UINT64_T,
                       MPI_REPLACE, run->window);
        MPI_Win_flush(run->partner, run->window);
    } else if (run->partner != MPI_PROC_NULL) {
        struct exposed *exposed = run->scratch;
        double deadline = nanoseconds_now() + patience_nanoseconds + (double)iterations * nap_nanoseconds;
        while (atomic_load(&exposed->finished_round) != round) {
            meanwhile(run);
            if (nanoseconds_now() > deadline)
                bench_fail("%ld gets do not finish; this MPI may need their target to call it", iterations);
        }
    }
}

static void probe(const struct run *run)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, run->comm, &found, MPI_STATUS_IGNORE);
}

static void nap(const struct run *run)
{
    (void)run;
    sleep_nanoseconds(nap_nanoseconds);
}

static void get_polled(struct run *run, long iterations)
{
    get_from_target(probe, run, iterations);
}

static void get_asleep(struct run *run, long iterations)
{
    get_from_target(nap, run, iterations);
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
    {.name = "put-get",
     .meaning = "put, flush, get, flush",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .prepare = open_allocated_window,
     .iterate = put_get,
     .finish = close_window},
#ifdef WEFT_VERSION
    {.name = "ordered",
     .meaning = "put, get, flush, on a window with mpix_ordered",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .prepare = open_ordered_window,
     .iterate = ordered,
     .finish = close_window},
#endif
    {.name = "fetch-add",
     .meaning = "fetch-and-add, flush",
     .default_bytes = 8,
     .buffers = 1,
     .operations = 1,
     .prepare = open_allocated_window,
     .iterate = fetch_add,
     .finish = close_window},
    {.name = "get-polled",
     .meaning = "get, flush, on a created window whose target polls",
     .default_bytes = 8,
     .buffers = 1,
     .operations = 1,
     .prepare = open_created_window,
     .iterate = get_polled,
     .finish = close_window,
     .usual_iterations = 2000,
     .times_leaders_only = true},
    {.name = "get-asleep",
     .meaning = "the same while the target sleeps outside MPI",
     .default_bytes = 8,
     .buffers = 1,
     .operations = 1,
     .prepare = open_created_window,
     .iterate = get_asleep,
     .finish = close_window,
     .usual_iterations = 2000,
     .times_leaders_only = true},
    {0},
};
