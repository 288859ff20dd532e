/* lib/rma/visibility.h. One origin puts data and then a flag, and another gets the flag and then the data, each with a
 * flush in between. Then each puts a mark and gets the other's, and one of them must find it. */

#define THREADS 2
#define LOCATIONS 4
#include "memory.pml"

#define DATA 1
#define FLAG 2
#define MARK(thread) (3 + (thread))

byte found_none;

inline publish_stores()
{
#ifdef NO_FENCE_AFTER_PUT
    skip
#else
    FENCE(SELF)
#endif
}

inline mark_and_look()
{
    store(SELF, MARK(SELF), true, RELAXED);
    publish_stores();
    d_step { found_none = found_none + !LOAD(SELF, MARK(1 - SELF)); assert(found_none < 2) }
}

active proctype putter()
{
    store(SELF, DATA, true, RELAXED);
    publish_stores();
    store(SELF, FLAG, true, RELAXED);
    mark_and_look()
}

active proctype getter()
{
    LOAD(SELF, FLAG);
#ifndef NO_FENCE_AFTER_GET
    acquire(SELF); /* finish_loads() */
#endif
    assert(LOAD(SELF, DATA));
    mark_and_look()
}
