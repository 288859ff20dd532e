#include "overlap.h"

#include <stdio.h>
#include <time.h>

enum { CALIBRATION_STEPS = 1 << 18, CALIBRATIONS = 9, WARM_UPS = 32 };

struct stretch {
    double nanoseconds;
    long steps; /* of computing, or 0 to sleep */
};

/* Nanoseconds. */
struct cost {
    double in_calls;
    double whole;
};

/* One chain of dependent multiplications, which touches no memory. */
static void compute(long steps)
{
    uint64_t value = 1;
    for (long step = 0; step < steps; step++) {
        value = value * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

static double thread_nanoseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

static double steps_per_nanosecond(void)
{
    double rates[CALIBRATIONS];
    for (int i = 0; i < CALIBRATIONS; i++) {
        double start = thread_nanoseconds();
        compute(CALIBRATION_STEPS);
        rates[i] = CALIBRATION_STEPS / (thread_nanoseconds() - start + 1);
    }
    return quantile(rates, CALIBRATIONS, 0.5);
}

/* Returns the time that the stretch lost to other threads on its core. */
static double pass(struct stretch stretch)
{
    if (stretch.nanoseconds == 0)
        return 0;
    if (stretch.steps == 0) {
        sleep_nanoseconds(stretch.nanoseconds);
        return 0;
    }
    double used = thread_nanoseconds(), start = nanoseconds_now();
    compute(stretch.steps);
    double lost = (nanoseconds_now() - start) - (thread_nanoseconds() - used);
    return lost > 0 ? lost : 0;
}

static struct cost cost_of_one(const struct bench_case *which, struct run *run, struct stretch stretch)
{
    which->overlap->write(run);
    MPI_Barrier(run->comm);
    double start = nanoseconds_now();
    which->overlap->start(run);
    double started = nanoseconds_now(), lost = pass(stretch), resumed = nanoseconds_now();
    MPI_Wait(&run->request, MPI_STATUS_IGNORE);
    double in_calls = started - start + nanoseconds_now() - resumed;
    which->overlap->check(run);
    return (struct cost){in_calls, in_calls + lost};
}

/* Medians over the samples, of the mean over the ranks. Lopsided, it leaves rank 0 out. */
static struct cost usual_cost(const struct bench_case *which, struct run *run, struct stretch stretch, bool is_lopsided,
                              int samples)
{
    double in_calls[MOST_SAMPLES], whole[MOST_SAMPLES];
    bool counts = !is_lopsided || run->rank != 0;
    int counted = run->size - is_lopsided;
    for (int sample = 0; sample < samples; sample++) {
        struct cost own = cost_of_one(which, run, is_lopsided && counts ? (struct stretch){0} : stretch);
        in_calls[sample] = counts ? own.in_calls / counted : 0;
        whole[sample] = counts ? own.whole / counted : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, in_calls, samples, MPI_DOUBLE, MPI_SUM, run->comm);
    MPI_Allreduce(MPI_IN_PLACE, whole, samples, MPI_DOUBLE, MPI_SUM, run->comm);
    return (struct cost){quantile(in_calls, samples, 0.5), quantile(whole, samples, 0.5)};
}

void overlap_print_heading(void)
{
    printf("%-14s %10s %10s %10s %12s %10s %9s %13s\n", "case", "bytes", "stretch us", "alone us", "in calls us",
           "added us", "overlap %", "peer waits us");
}

void overlap_measure(const struct plan *plan, const struct bench_case *which, struct run *run)
{
    which->iterate(run, WARM_UPS);
    double rate = plan->stretches_sleep ? 0 : steps_per_nanosecond();
    for (int i = 0; i < plan->stretch_count; i++) {
        double nanoseconds = 1e3 * (double)plan->stretch_microseconds[i];
        struct stretch stretch = {nanoseconds, (long)(nanoseconds * rate)};
        double alone = usual_cost(which, run, (struct stretch){0}, false, plan->samples).whole;
        struct cost together = usual_cost(which, run, stretch, false, plan->samples);
        double peer_waits = usual_cost(which, run, stretch, true, plan->samples).whole;
        if (run->rank == 0)
            printf("%-14s %10zu %10ld %10.1f %12.1f %10.1f %9.0f %13.1f\n", which->name, run->bytes,
                   plan->stretch_microseconds[i], alone / 1e3, together.in_calls / 1e3,
                   (together.whole - together.in_calls) / 1e3,
                   together.whole < alone ? 100 * (1 - together.whole / alone) : 0, peer_waits / 1e3);
    }
}
