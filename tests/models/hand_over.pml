/* A fiber waits for two messages, one at a time, and blocks in between. Two runners, either of which may take it, sleep
 * when nothing is queued. It must never run twice at once, nor before its registers are saved, and must not be lost. */

#define THREADS 3
#define LOCATIONS 1
#include "memory.pml"

#define PUBLISHED 1
#define MESSAGES 2

mtype = { CLEAR, RUNG, BLOCKED };
mtype wakeup = CLEAR;
byte queued = 1, sleepers, calls, received;
bool is_saved = true;

/* Sequentially consistent operations, each of which begins with the thread's fence. */
inline ready_add()
{
    atomic { FENCE(SELF); queued++; assert(queued == 1); has_sleepers = sleepers > 0 };
    if
    :: has_sleepers -> calls++
    :: else
    fi
}

inline clear_wakeup()
{
#ifdef NO_FENCE_IN_CLEAR
    wakeup = CLEAR
#else
    atomic { FENCE(SELF); wakeup = CLEAR }
#endif
}

inline settle()
{
    atomic { FENCE(SELF); was_clear = wakeup == CLEAR; wakeup = (was_clear -> BLOCKED : wakeup) };
    if
    :: !was_clear -> ready_add()
    :: else
    fi
}

inline run_fiber()
{
    d_step { assert(is_saved); is_saved = false };
    clear_wakeup();
    do
    :: received == MESSAGES -> calls++; goto finished
    :: received < MESSAGES ->
        if
        :: LOAD(SELF, PUBLISHED) > received -> received++
        :: else ->
            if
            :: wakeup == RUNG -> clear_wakeup()
            :: else -> break
            fi
        fi
    od;
#ifdef BLOCKS_BEFORE_SAVING
    settle();
    is_saved = true
#else
    is_saved = true;
    settle()
#endif
}

active [2] proctype runner()
{
    bool has_sleepers, was_clear;
    byte calls_seen;
    do
    :: atomic { queued > 0 && FENCE(SELF); queued-- }; run_fiber()
    :: queued == 0 ->
        calls_seen = calls;
        sleepers++;
        if
#ifndef NO_LAST_LOOK
        :: queued > 0
#endif
        :: received == MESSAGES -> break
        :: else -> calls != calls_seen
        fi;
        sleepers--
    od;
finished:
    skip
}

active proctype ringer()
{
    bool has_sleepers, was_blocked;
    byte count;
    for (count : 1 .. MESSAGES) {
        store(SELF, PUBLISHED, count, RELEASE);
#ifndef NO_FENCE_IN_RING
        FENCE(SELF);
#endif
        if
        :: wakeup != RUNG ->
            atomic { FENCE(SELF); was_blocked = wakeup == BLOCKED; wakeup = RUNG };
            if
            :: was_blocked -> ready_add()
            :: else
            fi
        :: else
        fi
    }
}
