/* Who called the function that called MPI, which in many programs is only a wrapper. Walking the stack costs as much as
 * hundreds of calls. So a thread's time is cut into slices of a millisecond or so, and the call that ends one gets it.
 */
#pragma once

#include "base/table.h"
#include "watch/python_line.h"
#include "watch/source_line.h"

#include <pthread.h>

enum { SAMPLED_FRAMES = 32, CALLERS_BYTES = 2 * SOURCE_LINE_BYTES + 16 };

struct call_site;

/* A call's ticks, and those outside MPI before it. */
struct call_time {
    uint64_t inside, before;
};

struct stack_sample {
    const struct call_site *site;
    uint64_t callers[SAMPLED_FRAMES]; /* return addresses above the site's, innermost first; the rest are 0 */
    char python_line[SOURCE_LINE_BYTES];
    _Atomic uint64_t inside, before;
};

/* One thread's. */
struct stack_samples {
    int64_t rest_of_slice;
    uint64_t slices;
    pthread_mutex_t lock;        /* for adding to the table, and for reading it from another thread */
    struct table table;          /* by digest and site */
    const struct python *python; /* once a stack has shown one */
};

COLD void callers_sample(struct stack_samples *samples, const struct call_site *site, uintptr_t address,
                         struct call_time time);

/* At the end of each call, whose return address that is. */
static ALWAYS_INLINE void callers_count_call(struct stack_samples *samples, const struct call_site *site,
                                             uintptr_t address, struct call_time time)
{
    samples->rest_of_slice -= (int64_t)(time.inside + time.before);
    if (unlikely(samples->rest_of_slice < 0))
        callers_sample(samples, site, address, time);
}

void callers_init(struct stack_samples *samples);
void callers_forget_times(struct stack_samples *samples);

/* For any thread. The list ends with NULL, and the caller frees it. The samples themselves are never freed. */
const struct stack_sample **callers_list(struct stack_samples *samples);

/* The line of Python; or the nearest caller, and if that is in a library, also the program's own. Returns `text`, which
 * may be empty. */
char *callers_describe(const struct stack_sample *sample, char text[CALLERS_BYTES]);
