/* How a thread's time in MPI is spread along the run, in fixed memory: its running total at evenly spaced marks. When
 * the marks run out, every other one is dropped. Only that thread writes it, and what others read is a sample. */
#pragma once

#include "base/compiler.h"

enum { TIMELINE_MARKS = 256 };

/* Times are in ticks. */
struct timeline {
    _Atomic uint64_t origin, spacing;
    _Atomic uint64_t totals[TIMELINE_MARKS]; /* at `origin`, and each `spacing` after it */
    _Atomic uint64_t marks;                  /* how many of those have passed */
    _Atomic uint64_t total;
    uint64_t next_mark;
};

void timeline_begin(struct timeline *timeline, uint64_t now);
void timeline_pass_marks(struct timeline *timeline, uint64_t entered, uint64_t left);

static ALWAYS_INLINE void timeline_add_call(struct timeline *timeline, uint64_t entered, uint64_t left)
{
    if (unlikely(left >= timeline->next_mark))
        timeline_pass_marks(timeline, entered, left);
    counter_add(&timeline->total, left - entered);
}

/* The time in finished calls up to `moment`, where the last of them ended at `left`. */
double timeline_total_at(const struct timeline *timeline, uint64_t moment, uint64_t left);
