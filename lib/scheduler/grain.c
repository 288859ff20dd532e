/* Long runs add to an excess that short ones wear down, so the grain is fine once the recent mean is short. The excess
 * is bounded by about what it costs to bring the fibers together in vain. */
#include "scheduler/grain.h"

static const uint64_t longest_fine_run = 3 * MICROSECONDS, longest_fine_round = 24 * MICROSECONDS;
static const uint64_t most_excess = 32 * MICROSECONDS;

void grain_init(struct runner *runner)
{
    runner->excess = most_excess;
}

/* Many fibers gain from many cores however briefly each runs. */
static uint64_t fine_run(void)
{
    return min_size(longest_fine_run, longest_fine_round / (uint64_t)atomic_load(&scheduler.fiber_count));
}

/* The runs between one poll and the next are short in any program, and so say nothing. */
void grain_sample(struct runner *runner, enum end_of_run end)
{
    uint64_t run = clock_nanoseconds() - runner->run_began;
    uint64_t fine = fine_run();
    runner->run_began = 0;
    if (run > fine)
        runner->excess = min_size(runner->excess + run - fine, most_excess);
    else if (end == ENDS_IN_WAIT)
        runner->excess -= min_size(runner->excess, fine - run);

    bool was_fine = grain_is_fine(runner);
    bool is_fine = was_fine ? runner->excess < most_excess : runner->excess == 0;
    if (is_fine != was_fine)
        atomic_store(&runner->has_fine_grain, is_fine);
}
