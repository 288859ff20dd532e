#include "measure.h"

#include "bare_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAGE = 4096 };

static const double sample_nanoseconds = 4e6, warm_up_nanoseconds = 20e6;

double nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *new_buffer(size_t bytes)
{
    size_t pages = bytes / PAGE + 1;
    void *buffer = aligned_alloc(PAGE, pages * PAGE);
    if (!buffer)
        bench_fail("no memory for a buffer of %zu bytes", bytes);
    return memset(buffer, 0, pages * PAGE);
}

/* The slowest rank's time, which every rank gets. */
static double time_iterations(const struct bench_case *which, struct run *run, long iterations)
{
    MPI_Barrier(run->comm);
    double start = nanoseconds_now();
    which->iterate(run, iterations);
    double own = nanoseconds_now() - start, slowest;
    MPI_Allreduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, run->comm);
    return slowest;
}

/* Doubles as the warm-up, in which a library makes its connections and touches its buffers. */
static long iterations_for_a_sample(const struct bench_case *which, struct run *run)
{
    long iterations = 1;
    double spent = 0;
    for (int trial = 0; trial < 3 || spent < warm_up_nanoseconds; trial++) {
        double took = time_iterations(which, run, iterations);
        double fitting = (double)iterations * sample_nanoseconds / (took + 1);
        iterations = fitting > 4.0 * (double)iterations ? 4 * iterations : (long)fitting + 1;
        spent += took < sample_nanoseconds ? took : sample_nanoseconds;
    }
    return iterations;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(double values[], int count, double fraction)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[(int)(fraction * (count - 1) + 0.5)];
}

static void print_summary(struct choice choice, double times[], double lines[], int samples)
{
    double median = quantile(times, samples, 0.5);
    printf("%-14s %10zu %12.1f %12.1f %12.1f %10.1f %9.0f\n", choice.which->name, choice.bytes, median,
           quantile(times, samples, 0.1), quantile(times, samples, 0.9), (double)choice.bytes / median * 1e3,
           quantile(lines, samples, 0.5));
}

static void measure_choice(const struct plan *plan, struct choice choice, struct run run, struct bare_line *line)
{
    const struct bench_case *which = choice.which;
    run.bytes = choice.bytes;
    size_t buffer_bytes = (choice.bytes + sizeof(uint64_t)) * (size_t)which->buffers;
    run.out = new_buffer(buffer_bytes);
    run.in = new_buffer(buffer_bytes);
    if (which->prepare)
        which->prepare(&run);
    long iterations = plan->iterations ? plan->iterations : iterations_for_a_sample(which, &run);

    double times[MOST_SAMPLES], lines[MOST_SAMPLES + 1];
    lines[0] = bare_line_time(line);
    for (int sample = 0; sample < plan->samples; sample++) {
        times[sample] = time_iterations(which, &run, iterations) / (double)(iterations * which->operations);
        lines[sample + 1] = bare_line_time(line);
    }
    for (int sample = 0; run.rank == 0 && plan->raw && sample < plan->samples; sample++)
        printf("sample\t%s\t%zu\t%.2f\t%.1f\t%.1f\n", which->name, choice.bytes, times[sample], lines[sample],
               lines[sample + 1]);
    if (run.rank == 0 && !plan->raw)
        print_summary(choice, times, lines, plan->samples);
    fflush(stdout);

    if (which->finish)
        which->finish(&run);
    free(run.out);
    free(run.in);
}

void measure(const struct plan *plan, MPI_Comm comm)
{
    struct run run = {.comm = comm};
    MPI_Comm_rank(comm, &run.rank);
    MPI_Comm_size(comm, &run.size);
    if (run.size < 2)
        bench_fail("there is 1 rank and it needs 2; give --threads 2, or launch it with mpiexec -n 2");
    int pairs = run.size / 2;
    run.leads = run.rank < pairs;
    run.partner = run.leads ? run.rank + pairs : run.rank < 2 * pairs ? run.rank - pairs : MPI_PROC_NULL;

    struct bare_line line = bare_line_open(comm, plan->has_two_cores && !plan->iterations);
    if (run.rank == 0 && !plan->raw)
        printf("%-14s %10s %12s %12s %12s %10s %9s\n", "case", "bytes", "median ns", "10% ns", "90% ns", "MB/s",
               "line ns");
    for (int i = 0; i < plan->choice_count; i++)
        measure_choice(plan, plan->choices[i], run, &line);
    bare_line_close(&line);
}
