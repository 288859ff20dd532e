#include "bare_line.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Lines differ in their way through the caches, so it takes many in turn, as a ring does. Each goes one way. */
enum { LINES = 256, SPACING = 2 * WORDS_PER_LINE, ROUND_TRIPS = 512, BYTES = 2 * LINES * SPACING * sizeof(uint64_t) };

struct whereabouts {
    char host[256];
    char path[64];
};

void *map_together(MPI_Comm comm, size_t bytes)
{
    int rank, descriptor = -1;
    MPI_Comm_rank(comm, &rank);
    struct whereabouts ours = {0}, first;
    gethostname(ours.host, sizeof ours.host - 1);
    if (rank == 0 && (descriptor = memfd_create("weft-bench", 0)) >= 0 && ftruncate(descriptor, (off_t)bytes) == 0)
        snprintf(ours.path, sizeof ours.path, "/proc/%d/fd/%d", (int)getpid(), descriptor);
    first = ours;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, comm);
    if (rank > 0 && strcmp(first.host, ours.host) == 0)
        descriptor = open(first.path, O_RDWR);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
    int usable_here = memory != MAP_FAILED, usable;
    MPI_Allreduce(&usable_here, &usable, 1, MPI_INT, MPI_MIN, comm);
    if (descriptor >= 0)
        close(descriptor);
    if (!usable && usable_here)
        munmap(memory, bytes);
    return usable ? memory : NULL;
}

struct bare_line bare_line_open(MPI_Comm comm, bool has_two_cores)
{
    struct bare_line line = {0};
    MPI_Comm_rank(comm, &line.rank);
    MPI_Comm_size(comm, &line.size);
    int here = has_two_cores, everywhere;
    MPI_Allreduce(&here, &everywhere, 1, MPI_INT, MPI_MIN, comm);
    line.words = everywhere ? map_together(comm, BYTES) : NULL;
    return line;
}

static void bounce(struct bare_line *line, int round_trips)
{
    for (int i = 0; i < round_trips; i++) {
        uint64_t turn = ++line->turn;
        _Atomic uint64_t *ping = &line->words[turn % LINES * SPACING], *pong = ping + LINES * SPACING;
        if (line->rank == 0)
            atomic_store_explicit(ping, turn, memory_order_relaxed); /* the word is the whole message */
        while (atomic_load_explicit(line->rank == 0 ? pong : ping, memory_order_relaxed) != turn) {
        }
        if (line->rank == 1)
            atomic_store_explicit(pong, turn, memory_order_relaxed);
    }
}

/* Ranks 0 and 1 bounce the line. The others sleep meanwhile, since they may share those cores. */
double bare_line_time(struct bare_line *line)
{
    if (!line->words)
        return 0;
    _Atomic uint32_t *timings = (_Atomic uint32_t *)(void *)&line->words[WORDS_PER_LINE];
    _Atomic uint64_t *arrivals = &line->words[WORDS_PER_LINE + 1];
    uint32_t earlier = line->timings++;
    atomic_fetch_add(arrivals, 1);
    while (line->rank > 1 && atomic_load(timings) == earlier)
        syscall(SYS_futex, timings, FUTEX_WAIT, earlier, NULL);
    if (line->rank > 1)
        return 0;
    do /* at least once, since a rank that Weft schedules is on its pinned thread only after a system call */
        sched_yield();
    while (atomic_load(arrivals) < (uint64_t)line->timings * (uint64_t)line->size);
    bounce(line, LINES); /* warms the caches */
    double start = nanoseconds_now();
    bounce(line, ROUND_TRIPS);
    double time = (nanoseconds_now() - start) / (2 * ROUND_TRIPS);
    if (line->rank == 0 && line->size > 2) {
        atomic_store(timings, line->timings);
        syscall(SYS_futex, timings, FUTEX_WAKE, INT32_MAX);
    }
    return time;
}

void bare_line_close(struct bare_line *line)
{
    if (line->words)
        munmap((void *)line->words, BYTES);
    line->words = NULL;
}
