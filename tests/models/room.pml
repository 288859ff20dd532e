/* Two endpoints of one process wait for room in a full inbox, which the reader gives back bit by bit. They share a bit
 * of its `blocked`, and the first room that comes is too little for one of them. */

#define THREADS 3
#define LOCATIONS 1
#define ENDPOINTS 2
#define ENDPOINT SELF
#include "waiting.pml"

#define DRAINED 1

bool blocked, wants_room[ENDPOINTS], has_sent[ENDPOINTS];

/* backlogs_push() */
inline turn()
{
    if
    :: LOAD(SELF, DRAINED) > SELF ->
        d_step { has_sent[SELF] = true; happened = true }
        doorbell_ring(ENDPOINT)
    :: else
    fi
}

/* mate_want_room() */
inline prepare_sleep()
{
    wants_room[SELF] = true;
    blocked = true
}

active [2] proctype sender()
{
    WAITER_VARIABLES;
    wait_until(has_sent[SELF])
}

active proctype reader()
{
    byte word, drained, fifo;
    for (drained : 1 .. 2) {
        /* give_room() */
        store(SELF, DRAINED, drained, RELEASE);
        doorbell_order();
        if
        :: blocked -> /* mates_wake_blocked() */
            d_step { FENCE(SELF); blocked = false }
            for (fifo : 0 .. ENDPOINTS - 1) {
                if
                :: d_step { wants_room[fifo]; wants_room[fifo] = false }
                    doorbell_wake(fifo)
                :: !wants_room[fifo]
                fi
            }
        :: else
        fi
    }
}
