#include "measure.h"

#include "bare_line.h"
#include "floor.h"
#include "overlap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WARM_UP_SAMPLES = 5, FEWEST_SAMPLES = 2, PATIENCE = 4 };

/* What one thread keeps from case to case. */
struct timer {
    const struct plan *plan;
    struct sharers *sharers; /* NULL if it has a rank to itself */
    struct bare_line line;
    bool prints;
    void *out, *in;
    size_t buffer_bytes;
};

static double slowest_rank(const struct run *run, double own)
{
    double slowest;
    MPI_Allreduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, run->comm);
    return slowest;
}

static double slowest_thread(struct sharers *sharers, const struct run *run, double own)
{
    sharers->times[run->tag] = own;
    pthread_barrier_wait(&sharers->meeting);
    if (run->tag == 0)
        sharers->slowest = slowest_rank(run, quantile(sharers->times, sharers->count, 1));
    pthread_barrier_wait(&sharers->meeting);
    return sharers->slowest;
}

/* The slowest one's time, which all get. */
static double time_iterations(const struct timer *timer, const struct bench_case *which, struct run *run,
                              long iterations)
{
    if (timer->sharers)
        slowest_thread(timer->sharers, run, 0);
    else
        MPI_Barrier(run->comm);
    double start = nanoseconds_now();
    which->iterate(run, iterations);
    double own = which->times_leaders_only && !run->leads ? 0 : nanoseconds_now() - start;
    return timer->sharers ? slowest_thread(timer->sharers, run, own) : slowest_rank(run, own);
}

/* Doubles as the warm-up, in which a library makes its connections and touches its buffers. Some cases go
 * round the ranks, and each has buffers of its own to touch. */
static long iterations_for_a_sample(const struct timer *timer, const struct bench_case *which, struct run *run)
{
    long iterations = 1, done = 0;
    double sample = timer->plan->sample_milliseconds * 1e6, spent = 0, in_all = 0;
    for (int trial = 0; trial < 3 || done < run->size || spent < WARM_UP_SAMPLES * sample; trial++) {
        double took = time_iterations(timer, which, run, iterations);
        done += iterations;
        double fitting = (double)iterations * sample / (took + 1);
        iterations = fitting > 4.0 * (double)iterations ? 4 * iterations : (long)fitting + 1;
        spent += took < sample ? took : sample;
        if (timer->plan->is_brief && trial > 0 && (in_all += took) > PATIENCE * WARM_UP_SAMPLES * sample)
            break;
    }
    return iterations;
}

static void print_summary(struct choice choice, double times[], double lines[], int samples)
{
    double median = quantile(times, samples, 0.5);
    printf("%-16s %10zu %12.1f %12.1f %12.1f %10.1f %9.0f\n", choice.which->name, choice.bytes, median,
           quantile(times, samples, 0.1), quantile(times, samples, 0.9), (double)choice.bytes / median * 1e3,
           quantile(lines, samples, 0.5));
}

static void time_choice(struct timer *timer, struct choice choice, struct run *run)
{
    const struct plan *plan = timer->plan;
    const struct bench_case *which = choice.which;
    long iterations = plan->iterations          ? plan->iterations
                      : which->usual_iterations ? which->usual_iterations
                                                : iterations_for_a_sample(timer, which, run);
    double times[MOST_SAMPLES], lines[MOST_SAMPLES + 1];
    double operations = (double)(iterations * which->operations * (which->has_window ? window_for(run->bytes) : 1));
    double time_left = PATIENCE * plan->samples * plan->sample_milliseconds * 1e6;
    int samples = 0;
    lines[0] = bare_line_time(&timer->line);
    while (samples < plan->samples && (!plan->is_brief || samples < FEWEST_SAMPLES || time_left > 0)) {
        double took = time_iterations(timer, which, run, iterations);
        time_left -= took;
        times[samples++] = took / operations;
        lines[samples] = bare_line_time(&timer->line);
    }
    for (int sample = 0; timer->prints && plan->raw && sample < samples; sample++)
        printf("sample\t%s\t%zu\t%.2f\t%.1f\t%.1f\n", which->name, choice.bytes, times[sample], lines[sample],
               lines[sample + 1]);
    if (timer->prints && !plan->raw)
        print_summary(choice, times, lines, samples);
}

/* Zeroed. They are kept from case to case, since fresh pages take longer than a large case does. */
static void provide_buffers(struct timer *timer, size_t bytes)
{
    if (timer->out && bytes <= timer->buffer_bytes) {
        memset(timer->out, 0, bytes);
        memset(timer->in, 0, bytes);
        return;
    }
    free(timer->out);
    free(timer->in);
    timer->out = new_buffer(bytes);
    timer->in = new_buffer(bytes);
    timer->buffer_bytes = bytes;
}

static struct bench_case floor_of(struct bench_case which, const struct plan *plan)
{
    if (which.iterate_bare) {
        which.iterate = which.iterate_bare;
        return which;
    }
    which.buffers = 0;
    which.prepare = plan->prepare_floor;
    which.iterate = floor_iterate;
    which.finish = floor_finish;
    return which;
}

static void measure_choice(struct timer *timer, struct choice choice, struct run run)
{
    struct bench_case chosen = timer->plan->prepare_floor ? floor_of(*choice.which, timer->plan) : *choice.which;
    const struct bench_case *which = choice.which = &chosen;
    run.traffic = &which->traffic;
    run.bytes = choice.bytes;
    size_t buffer_bytes = (choice.bytes + sizeof(uint64_t)) * (size_t)which->buffers;
    buffer_bytes *= (size_t)(which->has_blocks ? run.size : which->has_window ? window_for(choice.bytes) : 1);
    provide_buffers(timer, buffer_bytes);
    run.out = timer->out;
    run.in = timer->in;
    if (which->prepare)
        which->prepare(&run);
    if (timer->plan->stretch_count > 0)
        overlap_measure(timer->plan, which, &run);
    else
        time_choice(timer, choice, &run);
    fflush(stdout);
    if (which->finish)
        which->finish(&run);
}

/* Every rank sleeps in a read of its own, so that the job leaves the cores to others between its cases. */
static void measure_on_cue(struct timer *timer, struct run run)
{
    const struct plan *plan = timer->plan;
    int cues = open(plan->cues, O_RDONLY | O_CLOEXEC), choice;
    if (cues < 0)
        bench_fail("cannot read --cues %s: %s", plan->cues, strerror(errno));
    for (;;) {
        MPI_Barrier(run.comm);
        if (timer->prints)
            printf("ready\t%d\n", run.size);
        fflush(stdout);
        if (read(cues, &choice, sizeof choice) != sizeof choice)
            break;
        if (choice < 0 || choice >= plan->choice_count)
            bench_fail("a cue is %d, and must be from 0 to %d", choice, plan->choice_count - 1);
        measure_choice(timer, plan->choices[choice], run);
    }
    close(cues);
}

static void measure_choices(struct timer *timer, struct run run)
{
    const struct plan *plan = timer->plan;
    if (timer->prints && plan->stretch_count > 0)
        overlap_print_heading();
    else if (timer->prints && !plan->raw)
        printf("%-16s %10s %12s %12s %12s %10s %9s\n", "case", "bytes", "median ns", "10% ns", "90% ns", "MB/s",
               "line ns");
    if (plan->cues)
        measure_on_cue(timer, run);
    for (int i = 0; !plan->cues && i < plan->choice_count; i++)
        measure_choice(timer, plan->choices[i], run);
    free(timer->out);
    free(timer->in);
}

static struct run pair_up(MPI_Comm comm, int tag, const char *cure)
{
    struct run run = {.comm = comm, .tag = tag, .op = MPI_SUM};
    MPI_Comm_rank(comm, &run.rank);
    MPI_Comm_size(comm, &run.size);
    if (run.size < 2)
        bench_fail("there is 1 rank and it needs 2; %s", cure);
    int pairs = run.size / 2;
    run.leads = run.rank < pairs;
    run.partner = run.leads ? run.rank + pairs : run.rank < 2 * pairs ? run.rank - pairs : MPI_PROC_NULL;
    return run;
}

void measure(const struct plan *plan, MPI_Comm comm)
{
    struct run run = pair_up(comm, 0, "give --threads 2, or launch it with mpiexec -n 2");
    struct timer timer = {
        .plan = plan, .line = bare_line_open(comm, plan->has_two_cores && !plan->iterations), .prints = run.rank == 0};
    measure_choices(&timer, run);
    bare_line_close(&timer.line);
}

void measure_sharing(const struct plan *plan, struct sharers *sharers, int thread)
{
    struct run run = pair_up(MPI_COMM_WORLD, thread, "launch it with mpiexec -n 2");
    measure_choices(&(struct timer){.plan = plan, .sharers = sharers, .prints = run.rank == 0 && thread == 0}, run);
}
