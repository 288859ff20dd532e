#include "coll/plan_counts.h"

#include "base/compiler.h"
#include "base/settings.h"
#include "coll/choices.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Relaxed throughout: the endpoint's lock orders the writers, and a reader takes a sample. */
static struct {
    alignas(CACHE_LINE) _Atomic uint64_t by_algorithm[ALGORITHM_COUNT];
} counts[MAX_FIFOS];

void plan_count_add(int endpoint, int algorithm)
{
    uint64_t count = plan_count_of(endpoint, algorithm);
    atomic_store_explicit(&counts[endpoint].by_algorithm[algorithm], count + 1, memory_order_relaxed);
}

uint64_t plan_count_of(int endpoint, int algorithm)
{
    return atomic_load_explicit(&counts[endpoint].by_algorithm[algorithm], memory_order_relaxed);
}
