/* Barriers, broadcasts and reductions. */
#include "bench.h"

#include <stdlib.h>

static void barrier(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++)
        MPI_Barrier(run->comm);
}

static inline void write_terms(struct run *run)
{
    double term = (double)(++run->round % 1024 + (uint64_t)run->rank);
    for (int i = 0; i < doubles_in(run); i += WORDS_PER_LINE)
        ((double *)run->out)[i] = term;
}

static inline void check_sums_of(const struct run *run, int ranks)
{
    int sum = (int)(run->round % 1024) * ranks + ranks * (ranks - 1) / 2;
    bool wrong = false;
    for (int i = 0; i < doubles_in(run); i += WORDS_PER_LINE)
        wrong |= ((const double *)run->in)[i] != sum;
    if (wrong)
        bench_fail("a reduction of %zu bytes gave a wrong sum", run->bytes);
}

static inline void check_sums(const struct run *run)
{
    check_sums_of(run, run->size);
}

static void allreduce(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        MPI_Allreduce(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, run->comm);
        check_sums(run);
    }
}

static inline void start_and_wait(void (*start)(struct run *run), struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        start(run);
        MPI_Wait(&run->request, MPI_STATUS_IGNORE);
        check_sums(run);
    }
}

static void start_iallreduce(struct run *run)
{
    MPI_Iallreduce(run->out, run->in, doubles_in(run), MPI_DOUBLE, run->op, run->comm, &run->request);
}

static void iallreduce(struct run *run, long iterations)
{
    start_and_wait(start_iallreduce, run, iterations);
}

static void add_doubles(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    const double *terms = in;
    double *sums = inout;
    int length = *count;
#pragma omp simd
    for (int i = 0; i < length; i++)
        sums[i] += terms[i];
}

static void make_op(struct run *run)
{
    MPI_Op_create(add_doubles, true, &run->op);
}

static void free_op(struct run *run)
{
    MPI_Op_free(&run->op);
}

static void make_persistent(struct run *run)
{
    MPI_Allreduce_init(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, run->comm, MPI_INFO_NULL,
                       &run->request);
}

#ifdef WEFT_VERSION
/* Swaps the partial sum with `partner` if `sends`, and adds what came. Returns where the partial sum is then. */
static const void *add_partners_sum(MPIX_Schedule schedule, struct run *run, const void *partial, int partner,
                                    bool sends)
{
    bool is_first = partial == run->out;
    if (sends)
        MPIX_Schedule_send(schedule, partial, doubles_in(run), MPI_DOUBLE, partner);
    MPIX_Schedule_recv(schedule, is_first ? run->in : run->scratch, doubles_in(run), MPI_DOUBLE, partner);
    MPIX_Schedule_next_round(schedule);
    MPIX_Schedule_reduce(schedule, is_first ? run->out : run->scratch, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM);
    return run->in;
}

/* Recursive doubling among a power of two of ranks. Each extra rank is served by one of them. */
static void make_schedule(struct run *run)
{
    int players = 1;
    while (2 * players <= run->size)
        players *= 2;
    run->scratch = new_buffer(run->bytes);
    MPIX_Schedule schedule;
    MPIX_Schedule_create(run->comm, &schedule);
    if (run->rank >= players) {
        MPIX_Schedule_send(schedule, run->out, doubles_in(run), MPI_DOUBLE, run->rank - players);
        MPIX_Schedule_recv(schedule, run->in, doubles_in(run), MPI_DOUBLE, run->rank - players);
    } else {
        int extra = run->rank + players;
        const void *partial = extra < run->size ? add_partners_sum(schedule, run, run->out, extra, false) : run->out;
        for (int bit = 1; bit < players; bit *= 2)
            partial = add_partners_sum(schedule, run, partial, run->rank ^ bit, true);
        if (extra < run->size)
            MPIX_Schedule_send(schedule, partial, doubles_in(run), MPI_DOUBLE, extra);
    }
    MPIX_Schedule_commit(&schedule, &run->request);
}
#endif

static void start_persistent(struct run *run)
{
    MPI_Start(&run->request);
}

static void persistent(struct run *run, long iterations)
{
    start_and_wait(start_persistent, run, iterations);
}

static void free_persistent(struct run *run)
{
    MPI_Request_free(&run->request);
    free(run->scratch);
}

static const struct overlap_parts iallreduce_parts = {write_terms, start_iallreduce, check_sums},
                                  persistent_parts = {write_terms, start_persistent, check_sums};

static void bcast(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        int root = (int)(++run->round % (uint64_t)run->size); /* in turn, so that no root runs ahead */
        if (run->rank == root)
            write_lines(run->in, run->bytes, run->round);
        MPI_Bcast(run->in, (int)run->bytes, MPI_BYTE, root, run->comm);
        check_lines(run->in, run->bytes, run->round);
    }
}

static void reduce(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        int root = (int)(run->round % (uint64_t)run->size);
        MPI_Reduce(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, root, run->comm);
        if (run->rank == root)
            check_sums(run);
    }
}

/* The others may run ahead of the root. */
static void reduce_to_first(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        MPI_Reduce(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, 0, run->comm);
        if (run->rank == 0)
            check_sums(run);
    }
}

static void scan(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        MPI_Scan(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, run->comm);
        check_sums_of(run, run->rank + 1);
    }
}

static void reduce_scatter(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        double term = (double)(++run->round % 1024 + (uint64_t)run->rank);
        for (double *block = run->out; block < (double *)run->out + (ptrdiff_t)run->size * doubles_in(run);
             block += doubles_in(run))
            for (int k = 0; k < doubles_in(run); k += WORDS_PER_LINE)
                block[k] = term;
        MPI_Reduce_scatter_block(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, run->comm);
        check_sums(run);
    }
}

const struct bench_case collective_cases[] = {
    {.name = "barrier", .meaning = "one barrier", .buffers = 1, .operations = 1, .iterate = barrier},
    {.name = "allreduce",
     .meaning = "one sum of doubles",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .iterate = allreduce,
     .traffic = {.direction = BOTH_WAYS, .messages = 1, .adds = true}},
    {.name = "iallreduce",
     .meaning = "the same as Iallreduce and Wait",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .iterate = iallreduce,
     .overlap = &iallreduce_parts},
    {.name = "user-op",
     .meaning = "the same with a user's operation",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .prepare = make_op,
     .iterate = iallreduce,
     .finish = free_op,
     .overlap = &iallreduce_parts},
    {.name = "persistent",
     .meaning = "the same as Start and Wait of an Allreduce_init",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .prepare = make_persistent,
     .iterate = persistent,
     .finish = free_persistent,
     .overlap = &persistent_parts},
#ifdef WEFT_VERSION
    {.name = "schedule",
     .meaning = "the same as a user's schedule, by recursive doubling",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .prepare = make_schedule,
     .iterate = persistent,
     .finish = free_persistent,
     .overlap = &persistent_parts},
#endif
    {.name = "bcast",
     .meaning = "one broadcast, from each root in turn",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .iterate = bcast,
     .traffic = {.direction = FROM_EACH_IN_TURN, .messages = 1}},
    {.name = "reduce",
     .meaning = "one sum of doubles, at each root in turn",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .iterate = reduce,
     .traffic = {.direction = TO_EACH_IN_TURN, .messages = 1, .adds = true}},
    {.name = "reduce-first",
     .meaning = "the same, always at rank 0",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .iterate = reduce_to_first,
     .traffic = {.direction = ONE_WAY, .messages = 1, .adds = true}},
    {.name = "scan",
     .meaning = "one prefix sum of doubles",
     .default_bytes = 8,
     .has_sizes = true,
     .buffers = 1,
     .operations = 1,
     .iterate = scan,
     .traffic = {.direction = ONE_WAY, .messages = 1, .adds = true}},
    {.name = "reduce-scatter",
     .meaning = "one sum of doubles; the size is of a block",
     .default_bytes = 8,
     .has_sizes = true,
     .has_blocks = true,
     .buffers = 1,
     .operations = 1,
     .iterate = reduce_scatter,
     .traffic = {.direction = BOTH_WAYS, .messages = 1, .adds = true, .own_block = A_FURTHER_BLOCK}},
    {0},
};
