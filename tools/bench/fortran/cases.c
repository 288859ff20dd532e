/* Cases whose calls go through mpi_f08. In weft-bench-f08 they take the place of those with the same names. */
#include "bench.h"

/* calls.f90. Counts are of doubles. */
void f08_send(const void *out, int count, int peer, int comm);
void f08_receive(void *in, int count, int peer, int comm);
void f08_swap_faces(const void *out, void *in, int count, const int neighbours[2], int comm);
void f08_allreduce(const void *out, void *in, int count, int comm);

static void latency(struct run *run, long iterations)
{
    int comm = MPI_Comm_toint(run->comm);
    for (long i = 0; i < 2 * iterations && run->partner != MPI_PROC_NULL; i++) {
        if (++run->round % 2 == run->leads) {
            write_lines(run->out, whole_words(run), run->round);
            f08_send(run->out, doubles_in(run), run->partner, comm);
        } else {
            f08_receive(run->in, doubles_in(run), run->partner, comm);
            check_lines(run->in, whole_words(run), run->round);
        }
    }
}

static void halo(struct run *run, long iterations)
{
    int comm = MPI_Comm_toint(run->comm);
    int neighbours[2] = {(run->rank + run->size - 1) % run->size, (run->rank + 1) % run->size};
    for (long i = 0; i < iterations; i++) {
        write_lines(run->out, 2 * whole_words(run), ++run->round);
        f08_swap_faces(run->out, run->in, doubles_in(run), neighbours, comm);
        check_lines(run->in, 2 * whole_words(run), run->round);
    }
}

static void allreduce(struct run *run, long iterations)
{
    int comm = MPI_Comm_toint(run->comm);
    for (long i = 0; i < iterations; i++) {
        write_lines(run->out, whole_words(run), ++run->round);
        f08_allreduce(run->out, run->in, doubles_in(run), comm);
        check_summed_lines(run->in, whole_words(run), (uint64_t)run->size, run->round);
    }
}

#define FORTRAN_CASE(call, calls, faces)                                                                               \
    {                                                                                                                  \
        .name = #call, .meaning = "through mpi_f08", .default_bytes = 8, .has_sizes = true, .buffers = (faces),        \
        .operations = (calls), .iterate = (call)                                                                       \
    }

const struct bench_case fortran_cases[] = {
    FORTRAN_CASE(latency, 2, 1),
    FORTRAN_CASE(halo, 1, 2),
    FORTRAN_CASE(allreduce, 1, 1),
    {0},
};
