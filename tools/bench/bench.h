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
    const struct traffic *traffic;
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

enum direction { NO_FLOOR, THERE_AND_BACK, FROM_EACH_IN_TURN, TO_EACH_IN_TURN, ONE_WAY, BOTH_WAYS, BY_ORIGIN };
/* What a root, or each rank, keeps for itself. */
enum own_block { NO_OWN_BLOCK, A_FURTHER_BLOCK, THE_BLOCK_SENT };

enum { A_WINDOW = -1 };

/* What one iteration moves between two ranks, from which its floor is timed. */
struct traffic {
    enum direction direction;
    int messages; /* of the case's size, in each direction; or A_WINDOW */
    bool adds;    /* the receiver adds them to terms of its own */
    enum own_block own_block;
    size_t row_bytes; /* unless it is 0, each row of this length is followed by an equal gap */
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
    struct traffic traffic;
    void (*iterate_bare)(struct run *run, long iterations); /* the floor of a case that has no traffic, or NULL */
};

/* Each list ends with a case that has no name. */
extern const struct bench_case message_cases[], halo_cases[], collective_cases[], block_cases[], one_sided_cases[],
    epoch_cases[], file_cases[], solver_cases[], fortran_cases[];

static inline int doubles_in(const struct run *run)
{
    return (int)(run->bytes / sizeof(double));
}

static inline size_t whole_words(const struct run *run)
{
    return run->bytes / sizeof(double) * sizeof(double);
}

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

/* For the sum of so many `terms`, to each of which write_lines() gave `value`. */
static inline void check_summed_lines(const void *data, size_t bytes, uint64_t terms, uint64_t value)
{
    uint64_t wrong = bytes < sizeof value && bytes > 0 && *(const unsigned char *)data != (unsigned char)value;
    for (size_t word = 0; word < bytes / sizeof value; word += WORDS_PER_LINE)
        wrong |= ((const uint64_t *)data)[word] ^ terms * (value + word);
    if (wrong)
        bench_fail("a message of %zu bytes arrived with wrong data", bytes);
}

static inline void check_lines(const void *data, size_t bytes, uint64_t value)
{
    check_summed_lines(data, bytes, 1, value);
}

/* Each row is followed by a gap of its length. */
static inline void write_rows(void *data, size_t bytes, size_t row, uint64_t value)
{
    for (size_t at = 0; at < bytes; at += row)
        write_lines((char *)data + 2 * at, bytes - at < row ? bytes - at : row, value + at);
}

static inline void check_rows(const void *data, size_t bytes, size_t row, uint64_t value)
{
    for (size_t at = 0; at < bytes; at += row)
        check_lines((const char *)data + 2 * at, bytes - at < row ? bytes - at : row, value + at);
}
