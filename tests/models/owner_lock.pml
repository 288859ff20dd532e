/* lib/base/owner_lock.*, taken for ever by two threads and visited by the helper: one is inside at a time, and it sees
 * what the last one wrote. Streaks are shorter than in the code, so that the bias comes and goes. */

#define THREADS 3
#define LOCATIONS 4
#include "memory.pml"

#define HOLDING(thread) (1 + (thread))
#define GUARDED 4
#define NOBODY 255
#define LONGEST_STREAK 2

#ifdef RELAXED_LEAVE
#define LEAVE_ORDER RELAXED
#else
#define LEAVE_ORDER RELEASE
#endif

byte owner = NOBODY; /* its stores are sequentially consistent, so it is in no buffer */
bool mutex;
byte last_holder = NOBODY, streak, streak_needed = 1;

byte inside;
bit last_written;

inline mutex_unlock()
{
    d_step { FENCE(SELF); mutex = false }
}

inline end_bias()
{
    d_step { FENCE(SELF); seen = owner; owner = NOBODY }
    membarrier(SELF);
    d_step {
        !LOAD(SELF, HOLDING(seen));
        seen = 0;
#ifndef RELAXED_VISIT
        acquire(SELF)
#endif
    }
}

inline use_and_leave()
{
    d_step { inside++; assert(inside == 1); assert(LOAD(SELF, GUARDED) == last_written); last_written = !last_written }
    store(SELF, GUARDED, last_written, RELAXED);
    inside--;

    /* owner_lock_leave() */
    if
    :: LOAD(SELF, HOLDING(SELF)) -> store(SELF, HOLDING(SELF), false, LEAVE_ORDER)
    :: else -> mutex_unlock()
    fi
}

active [2] proctype user()
{
    byte seen;
    do
    :: /* owner_lock_enter_by_bias() */
        store(SELF, HOLDING(SELF), true, RELAXED);
        if
        :: d_step { owner == SELF; acquire(SELF) }
        :: else ->
            store(SELF, HOLDING(SELF), false, RELEASE);

            /* owner_lock_enter_by_mutex() */
            d_step { FENCE(SELF) && !mutex; mutex = true }
            if
            :: owner != NOBODY -> end_bias(); streak_needed = LONGEST_STREAK
            :: else
            fi;
            d_step {
                streak = (last_holder != SELF -> 0 : (streak < LONGEST_STREAK -> streak + 1 : streak));
                last_holder = SELF;
                owner = (streak >= streak_needed -> SELF : owner)
            }
        fi;
        use_and_leave()
    od
}

/* owner_lock_try_visit() */
active proctype helper()
{
    byte seen;
    do
    :: d_step { FENCE(SELF) && !mutex; mutex = true }
        if
        :: owner != NOBODY && LOAD(SELF, HOLDING(owner)) -> mutex_unlock()
        :: else ->
            if
            :: owner != NOBODY -> end_bias()
            :: else
            fi;
            last_holder = NOBODY;
            use_and_leave()
        fi
    od
}
