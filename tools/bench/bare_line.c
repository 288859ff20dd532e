#include "bare_line.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Lines differ in their way through the caches, so it takes many in turn, as a ring does. Each goes one way. */
enum { LINES = 256, SPACING = 2 * WORDS_PER_LINE, ROUND_TRIPS = 512, BYTES = 2 * LINES * SPACING * sizeof(uint64_t) };

struct whereabouts {
    char host[256];
    char path[64];
};

struct bare_line bare_line_open(MPI_Comm comm, bool has_two_cores)
{
    struct bare_line line = {0};
    int size, descriptor = -1;
    MPI_Comm_rank(comm, &line.rank);
    MPI_Comm_size(comm, &size);
    if (size != 2)
        return line;
    struct whereabouts ours = {0}, first;
    gethostname(ours.host, sizeof ours.host - 1);
    if (line.rank == 0 && (descriptor = memfd_create("bare-line", 0)) >= 0 && ftruncate(descriptor, BYTES) == 0)
        snprintf(ours.path, sizeof ours.path, "/proc/%d/fd/%d", (int)getpid(), descriptor);
    first = ours;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, comm);
    if (line.rank == 1 && strcmp(first.host, ours.host) == 0)
        descriptor = open(first.path, O_RDWR);
    void *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
    int usable_here = memory != MAP_FAILED && has_two_cores, usable;
    MPI_Allreduce(&usable_here, &usable, 1, MPI_INT, MPI_MIN, comm);
    if (descriptor >= 0)
        close(descriptor);
    if (usable)
        line.words = memory;
    else if (memory != MAP_FAILED)
        munmap(memory, BYTES);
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

double bare_line_time(struct bare_line *line)
{
    if (!line->words)
        return 0;
    bounce(line, LINES); /* meets the other rank, and warms the caches */
    double start = nanoseconds_now();
    bounce(line, ROUND_TRIPS);
    return (nanoseconds_now() - start) / (2 * ROUND_TRIPS);
}

void bare_line_close(struct bare_line *line)
{
    if (line->words)
        munmap((void *)line->words, BYTES);
    line->words = NULL;
}
