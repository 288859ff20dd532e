#include "endpoint/envelope.h"

#include "base/error.h"
#include "fifo/address.h"
#include "runtime/job.h"

/* The process's rank stands above a counter, which at a million contexts a second lasts three days of doing nothing
 * else. */
enum { COUNTER_BITS = 32 + ADDRESS_INDEX_BITS };

uint64_t context_mint(void)
{
    static _Atomic uint64_t next = FIRST_MINTED_CONTEXT;
    uint64_t counter =
        atomic_fetch_add_explicit(&next, SPACE_COUNT, memory_order_relaxed); /* only uniqueness matters */
    if (counter >> COUNTER_BITS)
        die("this process has made %llu communicators, which is the limit",
            (unsigned long long)(counter / SPACE_COUNT));
    return (uint64_t)job.process << COUNTER_BITS | counter;
}
