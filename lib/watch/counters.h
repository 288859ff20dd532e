/* The figures that each FIFO's slot holds. One table serves `weft` and the tool interface. */
#pragma once

#include "fifo/segment.h"
#include "transfer/ways.h"

enum counter_kind { COUNTS_EVENTS, SUMS_BYTES, SUMS_NANOSECONDS, SHOWS_LEVEL };

struct counter {
    const char *name;
    const char *category;
    const char *meaning;
    enum counter_kind kind;
    size_t offset; /* in the slot */
};

enum {
    COUNTER_OF_COLLISIONS = 13,
    COUNTER_OF_FIRST_WAY,
    COUNTERS = COUNTER_OF_FIRST_WAY + WAY_COUNT + COUNTED_ALGORITHMS
};
extern const struct counter counter_table[COUNTERS];

static inline uint64_t counter_read(const struct counter *counter, const struct fifo_slot *slot)
{
    /* Relaxed: a sample. */
    return atomic_load_explicit((const _Atomic uint64_t *)(const void *)((const char *)slot + counter->offset),
                                memory_order_relaxed);
}
