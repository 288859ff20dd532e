/* Two threads share an endpoint and each waits for a message, which the other's turn may be the one to deliver. */

#define THREADS 3
#define LOCATIONS 3
#define ENDPOINTS 1
#define ENDPOINT 0
#include "waiting.pml"

#define PUBLISHED 1
#define DONE(thread) (2 + (thread))

byte delivered;

inline turn()
{
    if
    :: LOAD(SELF, PUBLISHED) > delivered ->
        store(SELF, DONE(delivered), true, RELEASE);
        d_step { delivered++; happened = true }
#ifndef NO_RING_AFTER_TURN
        doorbell_ring(ENDPOINT)
#endif
    :: else
    fi
}

inline prepare_sleep()
{
    skip
}

active [2] proctype waiter()
{
    WAITER_VARIABLES;
    wait_until(LOAD(SELF, DONE(SELF)))
}

active proctype sender()
{
    byte word, count;
    for (count : 1 .. 2) {
        store(SELF, PUBLISHED, count, RELEASE);
        doorbell_ring(ENDPOINT)
    }
}
