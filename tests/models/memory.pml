/* Shared memory behind a store buffer for each thread. A model defines THREADS and LOCATIONS, which count from 1.
 *
 * A store waits in its thread's buffer, where only that thread sees it. Stores to different locations leave in any
 * order, except that a release leaves after all before it. That is weaker than x86. Loads are not reordered. */

#define DEPTH 4

typedef buffer { byte used; byte location[DEPTH]; byte value[DEPTH]; bool is_release[DEPTH] }

buffer buffers[THREADS];
byte memory[LOCATIONS + 1];
hidden byte slot;

#define NEWER(thread, at, entry, older) \
    (buffers[thread].location[entry] == (at) -> buffers[thread].value[entry] : older)
#define LOAD(thread, at) \
    NEWER(thread, at, 3, NEWER(thread, at, 2, NEWER(thread, at, 1, NEWER(thread, at, 0, memory[at]))))

#define RELAXED false
#define RELEASE true

inline store(thread, at, stored, ordering)
{
    d_step {
        buffers[thread].used < DEPTH;
        slot = buffers[thread].used;
        buffers[thread].location[slot] = at;
        buffers[thread].value[slot] = stored;
        buffers[thread].is_release[slot] = ordering;
        buffers[thread].used++
    }
}

/* The thread's own fence, and the start of each of its sequentially consistent operations. */
#define FENCE(thread) (buffers[thread].used == 0)

/* The kernel interrupts the cores one by one, and the threads run on meanwhile. */
inline membarrier(caller)
{
    FENCE(caller);
#ifndef NO_BARRIER
    FENCE(0);
    FENCE(1);
    FENCE(THREADS - 1)
#endif
}

inline commit(thread, entry)
{
    memory[buffers[thread].location[entry]] = buffers[thread].value[entry];
    buffers[thread].used--;
    for (slot : entry .. DEPTH - 2) {
        buffers[thread].location[slot] = buffers[thread].location[slot + 1];
        buffers[thread].value[slot] = buffers[thread].value[slot + 1];
        buffers[thread].is_release[slot] = buffers[thread].is_release[slot + 1]
    }
    buffers[thread].location[DEPTH - 1] = 0;
    buffers[thread].value[DEPTH - 1] = 0;
    buffers[thread].is_release[DEPTH - 1] = false
}

#define DIFFER(first, second) (buffers[_pid].location[first] != buffers[_pid].location[second])
#define MAY_PASS(entry) (buffers[_pid].used > entry && !buffers[_pid].is_release[entry])

/* These are the first processes, so _pid is the thread. */
active [THREADS] proctype store_buffer()
{
    assert(THREADS <= 3); /* membarrier() reaches no more */
end:
    do
    :: d_step { buffers[_pid].used > 0; commit(_pid, 0) }
    :: d_step { MAY_PASS(1) && DIFFER(0, 1); commit(_pid, 1) }
    :: d_step { MAY_PASS(2) && DIFFER(0, 2) && DIFFER(1, 2); commit(_pid, 2) }
    :: d_step { MAY_PASS(3) && DIFFER(0, 3) && DIFFER(1, 3) && DIFFER(2, 3); commit(_pid, 3) }
    od
}

/* The thread of a model's process. */
#define SELF (_pid - THREADS)
