/* lib/progress/helper.c. A thread tests or waits a few times and then leaves its endpoint for good, while messages come
 * at any time and call the helper. That must not come to rest with one of them unanswered. */

#define THREADS 3
#define LOCATIONS 1
#define ENDPOINTS 1
#define ENDPOINT 0
#include "waiting.pml"

#define PUBLISHED 1
#define MESSAGES 2
#define CALLS 1
#define TURNS_PER_VISIT 2

mtype = { WHEN_RUNG, AT_NEXT_TICK, AT_ONCE };

byte delivered;
bool has_turned; /* `turns` differs from what the helper last saw */

inline turn()
{
    has_turned = true;
    if
    :: LOAD(SELF, PUBLISHED) > delivered ->
        d_step { delivered++; happened = true }
        doorbell_ring(ENDPOINT)
    :: else
    fi
}

inline prepare_sleep()
{
    skip
}

active proctype user()
{
    WAITER_VARIABLES;
    byte call;
    for (call : 1 .. CALLS) {
        if
        :: endpoint_lock(); turn(); endpoint_unlock(); happened = false
        :: true -> wait_until(delivered >= call)
        :: true
        fi
    }
}

active proctype sender()
{
    byte word, count;
    for (count : 1 .. MESSAGES) {
        store(SELF, PUBLISHED, count, RELEASE);
        doorbell_ring(ENDPOINT);

        /* doorbell_call_helper() */
        if
        :: calls[ENDPOINT] & CALL_FOR_TURN
        :: else ->
            d_step { FENCE(SELF); word = calls[ENDPOINT]; calls[ENDPOINT] = word | CALL_FOR_TURN }
            d_step { helper_pipe = helper_pipe || word == 0; word = 0 }
        fi
    }
}

inline serve()
{
    urgency = AT_ONCE;
    for (turns : 0 .. TURNS_PER_VISIT - 1) {
        /* visit() */
        if
        :: d_step { LOCK_IS_FREE; locked[ENDPOINT] = true; last_holder[ENDPOINT] = SELF }
        :: locked[ENDPOINT] -> urgency = AT_NEXT_TICK; break
        fi;
        if
        :: d_step { adopting || adopted[ENDPOINT]; adopted[ENDPOINT] = true; adopting = false }
        :: !adopting && !adopted[ENDPOINT] -> endpoint_unlock(); urgency = AT_NEXT_TICK; break
        fi;

        was_armed = turns > 0 && bell[ENDPOINT] & HELPER;
        turn();
#ifdef ARMS_AGAIN
        bell[ENDPOINT] = (happened -> bell[ENDPOINT] : bell[ENDPOINT] | HELPER);
#else
        bell[ENDPOINT] = (happened || was_armed -> bell[ENDPOINT] : bell[ENDPOINT] | HELPER);
#endif
        endpoint_unlock();
        if
        :: happened -> happened = false
        :: !happened && was_armed -> urgency = WHEN_RUNG; break
        :: !happened && !was_armed -> doorbell_barrier()
        fi
    }
    atomic { turns = 0; was_armed = false; adopting = false }
}

inline stop_watching()
{
#ifndef STOPS_WITHOUT_BARRIER
    doorbell_barrier();
#endif
    d_step { LOCK_IS_FREE; locked[ENDPOINT] = true; last_holder[ENDPOINT] = SELF }
    turn();
    endpoint_unlock();
    if
    :: d_step { !happened && calls[ENDPOINT] == HELPER_WATCHES; calls[ENDPOINT] = 0; urgency = WHEN_RUNG }
    :: d_step { happened || calls[ENDPOINT] != HELPER_WATCHES; happened = false; urgency = AT_NEXT_TICK }
    fi
}

active proctype helper()
{
    byte word, turns;
    bool happened, adopting, was_armed, settled, is_watched;
    mtype urgency;
    do
    :: helper_resting = true;

        /* look_after() */
        d_step { is_watched = calls[ENDPOINT] != 0; calls[ENDPOINT] = (is_watched -> HELPER_WATCHES : 0) }
        if
        :: sleepers[ENDPOINT] > 0 || !is_watched -> urgency = WHEN_RUNG
        :: else ->
            if
            :: stop_watching()
            :: adopted[ENDPOINT] ->
                if
                :: settled && bell[ENDPOINT] & HELPER -> urgency = WHEN_RUNG
                :: else -> serve(); settled = urgency == WHEN_RUNG
                fi
            :: !adopted[ENDPOINT] -> /* on a tick, or between two */
                if
                :: urgency = AT_NEXT_TICK
                :: d_step { has_turned; has_turned = false; urgency = AT_NEXT_TICK }
                :: !has_turned -> adopting = true; serve(); settled = urgency == WHEN_RUNG
                fi
            fi
        fi;
        is_watched = false;

        /* await_events() */
        if
        :: urgency == WHEN_RUNG ->
            urgency = 0;
            if
            :: helper_pipe
            :: timeout -> assert(delivered == MESSAGES); break /* nothing else can move any more */
            fi
        :: else -> d_step { helper_resting = false; urgency = 0 }
        fi;
        helper_pipe = false
    od
}
