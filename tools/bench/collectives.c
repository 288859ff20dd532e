/* Collective cases. */
#include "bench.h"

static void barrier(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++)
        MPI_Barrier(run->comm);
}

static int doubles_in(const struct run *run)
{
    return (int)(run->bytes / sizeof(double));
}

static inline void write_terms(struct run *run)
{
    double term = (double)(++run->round % 1024 + (uint64_t)run->rank);
    for (int i = 0; i < doubles_in(run); i += WORDS_PER_LINE)
        ((double *)run->out)[i] = term;
}

static inline void check_sums(const struct run *run)
{
    int sum = (int)(run->round % 1024) * run->size + run->size * (run->size - 1) / 2;
    bool wrong = false;
    for (int i = 0; i < doubles_in(run); i += WORDS_PER_LINE)
        wrong |= ((const double *)run->in)[i] != sum;
    if (wrong)
        bench_fail("an allreduce of %zu bytes gave a wrong sum", run->bytes);
}

static void allreduce(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        MPI_Allreduce(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, run->comm);
        check_sums(run);
    }
}

static void iallreduce(struct run *run, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        write_terms(run);
        MPI_Iallreduce(run->out, run->in, doubles_in(run), MPI_DOUBLE, MPI_SUM, run->comm, &run->request);
        MPI_Wait(&run->request, MPI_STATUS_IGNORE);
        check_sums(run);
    }
}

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

const struct bench_case collective_cases[] = {
    {"barrier", "one barrier", 0, false, 1, 1, NULL, barrier, NULL},
    {"allreduce", "one sum of doubles", 8, true, 1, 1, NULL, allreduce, NULL},
    {"iallreduce", "the same as Iallreduce and Wait", 8, true, 1, 1, NULL, iallreduce, NULL},
    {"bcast", "one broadcast, from each root in turn", 8, true, 1, 1, NULL, bcast, NULL},
    {0},
};
