#include "endpoint/envelope.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "fifo/address.h"
#include "runtime/job.h"

#include <pthread.h>
#include <string.h>

/* The process's number stands above a counter, which lasts three days at a million contexts a second. */
enum { COUNTER_BITS = 64 - ADDRESS_PROCESS_BITS };

/* It starts at random, since a process may have the number of one that has ended, whose contexts are still known. */
static _Atomic uint64_t next_counter;

static void choose_first_counter(void)
{
    enum { OFFSET_BITS = COUNTER_BITS - 4 };
    uint64_t offset = random_number() >> (64 - OFFSET_BITS);
    atomic_store(&next_counter, FIRST_MINTED_CONTEXT + offset - offset % SPACE_COUNT);
}

uint64_t context_mint(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_first_counter);
    /* Relaxed: only uniqueness matters. */
    uint64_t counter = atomic_fetch_add_explicit(&next_counter, SPACE_COUNT, memory_order_relaxed);
    if (counter >> COUNTER_BITS)
        die("this process has made 250,000,000,000 communicators, which is the limit");
    return (uint64_t)job.process << COUNTER_BITS | counter;
}

enum { MOST_RUNS = 256 };

struct context_run {
    uint64_t first;
    uint64_t last;
    uint64_t grown_at;
};

/* The place of the first run that ends at `context` or later. */
static size_t find_run(const struct context_set *set, uint64_t context)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (set->runs[middle].last < context)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool context_set_has(const struct context_set *set, uint64_t context)
{
    if (context % SPACE_COUNT != 0)
        return false;
    size_t place = find_run(set, context);
    return place < set->count && set->runs[place].first <= context;
}

static void forget_stalest_run(struct context_set *set)
{
    size_t stalest = 0;
    for (size_t place = 1; place < set->count; place++)
        if (set->runs[place].grown_at < set->runs[stalest].grown_at)
            stalest = place;
    set->count--;
    memmove(&set->runs[stalest], &set->runs[stalest + 1], (set->count - stalest) * sizeof *set->runs);
}

void context_set_add(struct context_set *set, uint64_t context)
{
    if (context < FIRST_MINTED_CONTEXT)
        return;
    if (!set->runs)
        set->runs = allocate_zeroed(MOST_RUNS + 1, sizeof *set->runs);
    size_t place = find_run(set, context - SPACE_COUNT);
    struct context_run *run = &set->runs[place];
    if (place == set->count || run->first > context + SPACE_COUNT) {
        memmove(run + 1, run, (set->count - place) * sizeof *run);
        set->count++;
        *run = (struct context_run){context, context, 0};
    }
    run->first = min_size(run->first, context);
    run->last = max_size(run->last, context);
    run->grown_at = ++set->additions;
    if (set->count > MOST_RUNS)
        forget_stalest_run(set);
}
