/* Shared memory behind a store buffer for each thread. A model defines THREADS and LOCATIONS, which count from 1.
 *
 * A store waits in its thread's buffer, where only that thread sees it. Stores to different locations leave in any
 * order, except that a release leaves after all before it. A store that has left may still pass another thread
 * by, which then loads the older value as if that load had run early, until its next acquire or fence. A thread misses
 * one location at a time. These are the orders of AArch64, except that no store passes an earlier load. */

#define DEPTH 4

typedef buffer { byte used; byte location[DEPTH]; byte value[DEPTH]; bool is_release[DEPTH] }

buffer buffers[THREADS];
byte memory[LOCATIONS + 1];
byte missed_at[THREADS], missed_value[THREADS];
hidden byte slot;

#define NEWER(thread, at, entry, older) \
    (buffers[thread].location[entry] == (at) -> buffers[thread].value[entry] : older)
#define SEEN(thread, at) (missed_at[thread] == (at) -> missed_value[thread] : memory[at])
#define LOAD(thread, at) \
    NEWER(thread, at, 3, NEWER(thread, at, 2, NEWER(thread, at, 1, NEWER(thread, at, 0, SEEN(thread, at)))))

#define RELAXED false
#define RELEASE true

/* Follows a load that is an acquire. */
inline acquire(thread)
{
    d_step { missed_at[thread] = 0; missed_value[thread] = 0 }
}

inline store(thread, at, stored, ordering)
{
    d_step {
        buffers[thread].used < DEPTH;
        if
        :: missed_at[thread] == at -> acquire(thread)
        :: else
        fi;
        slot = buffers[thread].used;
        buffers[thread].location[slot] = at;
        buffers[thread].value[slot] = stored;
        buffers[thread].is_release[slot] = ordering;
        buffers[thread].used++
    }
}

/* The thread's own fence, and the start of each of its sequentially consistent operations. */
#define FENCE(thread) (buffers[thread].used == 0 && !missed_at[thread])

/* The kernel interrupts the cores one by one, and the threads run on meanwhile. */
inline membarrier(caller)
{
    FENCE(caller);
#ifndef NO_BARRIER
    FENCE(0);
    FENCE(1);
    FENCE(THREADS - 1);
    FENCE(caller)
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

#ifndef MAY_MISS
#define MAY_MISS(thread, at) true /* a model may leave out what the thread never loads */
#endif

inline miss(thread, entry)
{
    thread != _pid && !missed_at[thread] && MAY_MISS(thread, buffers[_pid].location[entry]) &&
        LOAD(thread, buffers[_pid].location[entry]) == memory[buffers[_pid].location[entry]];
    missed_at[thread] = buffers[_pid].location[entry];
    missed_value[thread] = memory[missed_at[thread]]
}

inline leave(entry)
{
    if
    :: miss(0, entry)
    :: miss(1, entry)
#if THREADS > 2
    :: miss(2, entry)
#endif
    :: true
    fi;
    d_step { commit(_pid, entry) }
}

#define DIFFER(first, second) (buffers[_pid].location[first] != buffers[_pid].location[second])
#define MAY_PASS(entry) (buffers[_pid].used > entry && !buffers[_pid].is_release[entry])

/* These are the first processes, so _pid is the thread. */
active [THREADS] proctype store_buffer()
{
    assert(THREADS <= 3); /* membarrier() reaches no more */
end:
    do
    :: atomic { buffers[_pid].used > 0; leave(0) }
    :: atomic { MAY_PASS(1) && DIFFER(0, 1); leave(1) }
    :: atomic { MAY_PASS(2) && DIFFER(0, 2) && DIFFER(1, 2); leave(2) }
    :: atomic { MAY_PASS(3) && DIFFER(0, 3) && DIFFER(1, 3) && DIFFER(2, 3); leave(3) }
    :: d_step { missed_at[_pid]; acquire(_pid) }
    od
}

/* The thread of a model's process. */
#define SELF (_pid - THREADS)
