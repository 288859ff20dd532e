/* Many ranks: what they cost when idle, and after all have talked to all. */
#include "footprint.h"
#include "load.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

/* Enough for every sender to earn the lanes that it can. */
enum { ALLTOALLS = 20 };

static double seconds_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* All but `job_` figures are those of rank 0's process. */
static void report_footprints(const struct rank *rank)
{
    struct footprint footprint = {0};
    meet_in_process();
    if (rank->speaks_for_process) {
        footprint = footprint_now();
        report(rank, "own", footprint.own);
        report(rank, "heap", heap_bytes());
        report(rank, "sockets", socket_count());
        report(rank, "descriptors", descriptor_count());
        report(rank, "published", published_bytes());
    }
    meet_in_process();
    report(rank, "job_own", sum_over_processes(rank, footprint.own));
    report(rank, "job_segments", sum_over_processes(rank, footprint.segments));
    report(rank, "job_libraries", largest_of_ranks(rank, footprint.libraries));
}

static void start_up(const struct rank *rank, long allreduces)
{
    MPI_Barrier(rank->comm);
    report(rank, "ready_at", seconds_since_1970());
    report(rank, "ranks", rank->size);
    for (long i = 0; i < allreduces; i++)
        expect("the highest rank", (uint64_t)largest_of_ranks(rank, rank->number), (uint64_t)rank->size - 1);
}

static void idle(const struct rank *rank)
{
    start_up(rank, rank->count);
    report_footprints(rank);
}

static uint64_t word_for(int from, int to, int round, size_t word)
{
    return ((uint64_t)from << 44 | (uint64_t)to << 24 | (uint64_t)round << 16) + word;
}

static void alltoall(const struct rank *rank)
{
    size_t words = ((size_t)rank->count + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    size_t bytes = (size_t)rank->size * words * sizeof(uint64_t);
    start_up(rank, 1);
    if (rank->speaks_for_process)
        peak_watch_begin();
    uint64_t *out = new_buffer(bytes), *in = new_buffer(bytes);
    double start = nanoseconds_now();
    for (int round = 0; round < ALLTOALLS; round++) {
        for (int to = 0; to < rank->size; to++)
            for (size_t word = 0; word < words; word++)
                out[(size_t)to * words + word] = word_for(rank->number, to, round, word);
        MPI_Alltoall(out, (int)words, MPI_UINT64_T, in, (int)words, MPI_UINT64_T, rank->comm);
        uint64_t wrong = 0;
        for (int from = 0; from < rank->size; from++)
            for (size_t word = 0; word < words; word++)
                wrong += in[(size_t)from * words + word] != word_for(from, rank->number, round, word);
        expect("the count of wrong words after an alltoall", wrong, 0);
    }
    report(rank, "seconds", largest_of_ranks(rank, nanoseconds_now() - start) / 1e9 / ALLTOALLS);
    report(rank, "job_peak", sum_over_processes(rank, rank->speaks_for_process ? peak_watch_end() : 0));
    report(rank, "job_buffers", 2.0 * (double)bytes * rank->size);
    report_footprints(rank);
    free(out);
    free(in);
}

const struct load crowd_loads[] = {
    {"idle", "the ranks meet in a barrier and COUNT allreduces, and then rest", 1, 1, INT_MAX, idle},
    {"alltoall", "20 alltoalls with blocks of COUNT bytes", 1024, 1, INT_MAX, alltoall},
    {0},
};
