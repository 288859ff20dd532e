/* weft-bench. These sources build against any MPI, so that peers run the same work; Weft's extensions stand behind
 * #ifdef WEFT_VERSION. Senders write and receivers check every cache line, as an application would touch them. */
#pragma once

#include "support.h"

#include <mpi.h>
#ifdef WEFT_VERSION
#include <mpix.h>
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE = 64, WORDS_PER_LINE = LINE / sizeof(uint64_t), WIDEST_WINDOW = 64 };

/* One rank's part in one case. */
struct run {
    MPI_Comm comm;
    int rank;
    int size;
    int partner; /* the rank half the communicator away, or MPI_PROC_NULL */
    bool leads;  /* it is the lower of the two */
    int tag;     /* tells apart the threads that share a rank */
    size_t bytes;
    uint64_t round; /* counts iterations, alike on every rank, so that each has fresh data */
    void *out;
    void *in;
    void *scratch;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Win window;
    MPI_Request request;
};

/* An iteration in parts: write, start, a wait for `run->request`, check. */
struct overlap_parts {
    void (*write)(struct run *run);
    void (*start)(struct run *run);
    void (*check)(const struct run *run);
};

struct bench_case {
    const char *name;
    const char *meaning; /* what one operation is */
    size_t default_bytes;
    int buffers;                      /* `out` and `in` each hold this many times `bytes` */
    int operations;                   /* in one iteration */
    void (*prepare)(struct run *run); /* may be NULL, like `finish` */
    void (*iterate)(struct run *run, long iterations);
    void (*finish)(struct run *run);
    long usual_iterations; /* of one sample, or 0 to fill a few milliseconds */
    bool has_sizes;
    bool has_blocks; /* the buffers hold `bytes` for each rank */
    bool has_window; /* `buffers` and `operations` count for each message of window_for() */
    bool times_leaders_only;
    bool threads_may_share;              /* it keeps to `run->tag`, and calls no collective */
    const struct overlap_parts *overlap; /* NULL unless it is a nonblocking collective */
};

/* Each list ends with a case that has no name. */
extern const struct bench_case message_cases[], collective_cases[], one_sided_cases[], file_cases[], solver_cases[],
    bare_cases[];

/* The messages of a stream that are under way together: 64, or as many as make 32 MiB. */
static inline int window_for(size_t bytes)
{
    size_t fitting = ((size_t)32 << 20) / (bytes ? bytes : 1);
    return fitting > WIDEST_WINDOW ? WIDEST_WINDOW : fitting < 2 ? 2 : (int)fitting;
}

static inline void write_lines(void *data, size_t bytes, uint64_t value)
{
    if (bytes < sizeof value && bytes > 0)
        *(unsigned char *)data = (unsigned char)value;
    for (size_t word = 0; word < bytes / sizeof value; word += WORDS_PER_LINE)
        ((uint64_t *)data)[word] = value + word;
}

static inline void check_lines(const void *data, size_t bytes, uint64_t value)
{
    uint64_t wrong = bytes < sizeof value && bytes > 0 && *(const unsigned char *)data != (unsigned char)value;
    for (size_t word = 0; word < bytes / sizeof value; word += WORDS_PER_LINE)
        wrong |= ((const uint64_t *)data)[word] ^ (value + word);
    if (wrong)
        bench_fail("a message of %zu bytes arrived with wrong data", bytes);
}
