/* A lane: every packet arrives whole and in order, and neither old payload nor an old stamp passes for a new one. */

#define THREADS 2
#define LONGEST 2 /* lines of a packet */
#define LAST (3 * CAPACITY)
#include "ring.pml"

active proctype writer()
{
    byte position, lines, line, after, payload_until;
    byte limit = CAPACITY;
    do
    :: position < LAST ->
        select (lines : 1 .. LONGEST);
        do
        :: ring_has_room -> break
        :: else -> ring_refresh_limit()
        od;
        fill();

        /* lane_publish() */
        after = ring_after(position, lines);
#ifndef NO_WIPE
        if
        :: after < payload_until && LAP_OF(LOAD(SELF, STAMP(after))) == ring_lap(after) ->
            store(SELF, STAMP(after), 0, RELAXED)
        :: else
        fi;
#endif
        ring_stamp();
        d_step {
            payload_until = (lines > 1 -> after + CAPACITY : payload_until);
            position = after;
            lines = 0
        }
    :: else -> break
    od
}

active proctype reader()
{
    byte position, lines, line;
    do
    :: position < LAST ->
        peek_and_check();
        d_step { position = ring_after(position, lines); lines = 0 }
        ring_return_room()
    :: else -> break
    od
}
