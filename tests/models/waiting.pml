/* What the models of sleep share: lib/fifo/doorbell.*, the endpoint's lock, and lib/progress/wait.c with no safety net.
 * A lost wake-up leaves a waiter asleep, which is an invalid end state.
 *
 * A model defines ENDPOINTS, ENDPOINT (the caller's), turn() and prepare_sleep(). With FENCES, membarrier is denied.
 * Words that only sequentially consistent operations write are in no buffer. */

#include "memory.pml"

#define WAITER 1
#define HELPER 2
#define ANY_LISTENER 3
#define ONE_RING 4

#define CALL_FOR_TURN 1
#define HELPER_WATCHES 2

byte bell[ENDPOINTS], calls[ENDPOINTS];
byte futex[ENDPOINTS]; /* a bit for each thread that sleeps in the kernel */
byte sleepers[ENDPOINTS];
bool locked[ENDPOINTS], adopted[ENDPOINTS];
byte last_holder[ENDPOINTS];
bool helper_pipe, helper_resting;

inline doorbell_wake(whose)
{
    d_step {
        FENCE(SELF);
        word = bell[whose] & ANY_LISTENER;
        bell[whose] = (word -> bell[whose] - word + ONE_RING : bell[whose])
    }
    futex[whose] = (word & WAITER -> 0 : futex[whose]);
    d_step { helper_pipe = helper_pipe || word & HELPER; word = 0 }
}

inline doorbell_order()
{
#if defined(FENCES) && !defined(NO_BARRIER)
    FENCE(SELF)
#else
    skip
#endif
}

inline doorbell_ring(whose)
{
    doorbell_order();
    if
    :: bell[whose] & ANY_LISTENER -> doorbell_wake(whose)
    :: else
    fi
}

inline doorbell_barrier()
{
#ifdef FENCES
    FENCE(SELF)
#else
    membarrier(SELF)
#endif
}

#define HAS_RUNG(seen) ((seen) / ONE_RING != ticket / ONE_RING)

inline doorbell_sleep()
{
    word = bell[ENDPOINT];
    if
    :: HAS_RUNG(word) -> word = 0
    :: else ->
        d_step { FENCE(SELF); futex[ENDPOINT] = futex[ENDPOINT] | (bell[ENDPOINT] == word) << SELF; word = 0 }
        !(futex[ENDPOINT] & 1 << SELF)
    fi
}

inline helper_nudge()
{
#ifdef NO_NUDGE
    skip
#else
    if
    :: d_step { FENCE(SELF) && helper_resting; helper_resting = false }
        helper_pipe = true
    :: FENCE(SELF) && !helper_resting
    fi
#endif
}

inline nudge_if_called()
{
    if
    :: calls[ENDPOINT] -> helper_nudge()
    :: else
    fi
}

/* As owner_lock.pml shows it to be: no fence for the usual holder, and the last holder's stores for any other. */
#define LOCK_IS_FREE (!locked[ENDPOINT] && (last_holder[ENDPOINT] == SELF || FENCE(last_holder[ENDPOINT]) && !missed_at[SELF]))

inline endpoint_lock()
{
    d_step { LOCK_IS_FREE; locked[ENDPOINT] = true; last_holder[ENDPOINT] = SELF }
    if
    :: adopted[ENDPOINT] -> /* helper_hand_back() */
        adopted[ENDPOINT] = false;
        bell[ENDPOINT] = bell[ENDPOINT] & ~HELPER;
        helper_nudge()
    :: else
    fi
}

inline endpoint_unlock()
{
    locked[ENDPOINT] = false
}

#define WAITER_VARIABLES byte word, ticket; bool is_armed, has_napped, has_slept, happened

/* One round of a waiter's loop. Spinning and yielding only repeat the turn, so here it arms as soon as one is idle. */
inline wait_turn()
{
    endpoint_lock();
    turn();
    endpoint_unlock();
    if
    :: happened -> d_step { happened = false; is_armed = false; ticket = 0 }
    :: !happened && !is_armed -> /* arm() */
        endpoint_lock();
        d_step { FENCE(SELF); bell[ENDPOINT] = bell[ENDPOINT] | WAITER; ticket = bell[ENDPOINT] }
        prepare_sleep();
        endpoint_unlock();
        d_step { is_armed = true; has_napped = false; has_slept = true }
    :: !happened && is_armed && !has_napped -> /* sleep_once(), while its time runs out by itself */
        d_step { FENCE(SELF); sleepers[ENDPOINT]++ }
        if
        :: d_step { HAS_RUNG(bell[ENDPOINT]); is_armed = false; ticket = 0 }
        :: !HAS_RUNG(bell[ENDPOINT]) -> doorbell_barrier(); has_napped = true
        fi;
        sleepers[ENDPOINT]--;
        nudge_if_called()
    :: !happened && is_armed && has_napped -> /* sleep_once(), for good */
        endpoint_lock();
        prepare_sleep();
        endpoint_unlock();
        d_step { FENCE(SELF); sleepers[ENDPOINT]++ }
        doorbell_sleep();
        d_step { is_armed = !HAS_RUNG(bell[ENDPOINT]); ticket = (is_armed -> ticket : 0) }
        sleepers[ENDPOINT]--;
        nudge_if_called()
    fi
}

inline wait_end()
{
    atomic { is_armed = false; has_napped = false; ticket = 0 }
    if
    :: has_slept -> endpoint_lock(); endpoint_unlock(); has_slept = false
    :: else
    fi
}

#define wait_until(condition) do :: (condition) -> break :: else -> wait_turn() od; wait_end()
