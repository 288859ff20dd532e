#include "endpoint/envelope.h"

#include "base/error.h"
#include "fifo/address.h"
#include "runtime/job.h"

/* The process's rank stands above a counter, which lasts three days at a million contexts a second. */
enum { COUNTER_BITS = 32 + ADDRESS_INDEX_BITS };

uint64_t context_mint(void)
{
    static _Atomic uint64_t next = FIRST_MINTED_CONTEXT;
    /* Relaxed: only uniqueness matters. */
    uint64_t counter = atomic_fetch_add_explicit(&next, SPACE_COUNT, memory_order_relaxed);
    if (counter >> COUNTER_BITS)
        die("this process has made %llu communicators, which is the limit",
            (unsigned long long)(counter / SPACE_COUNT));
    return (uint64_t)job.process << COUNTER_BITS | counter;
}
