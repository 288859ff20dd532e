/* An inbox with two writers: every packet arrives whole, and neither old payload nor an old stamp passes for a new one. */

#define THREADS 3
#define LONGEST 2 /* lines of a packet */
#define LAST (CAPACITY + 2)
#include "ring.pml"

byte reserved; /* only compare-and-swap writes it, so it is in no buffer */

active [2] proctype writer()
{
    byte position, lines, line;
    byte limit = CAPACITY;

    /* inbox_reserve() */
next:
    atomic { position = reserved; select (lines : 1 .. LONGEST) }
    do
    :: atomic { position >= LAST -> position = 0; lines = 0; limit = 0; break }
    :: position < LAST && !ring_has_room -> ring_refresh_limit()
    :: position < LAST && ring_has_room ->
        if
        :: atomic { /* the stores still leave the buffer one by one */
                reserved == position -> reserved = ring_after(position, lines);
                fill();
                ring_stamp();
                position = 0;
                lines = 0
            }
            goto next
        :: d_step { reserved != position; position = reserved }
        fi
    od
}

active proctype reader()
{
    byte position, lines, line;
    do
    :: position < LAST ->
        peek_and_check();

        atomic { /* inbox_consume() */
#ifndef NO_WIPE
            for (line : position + 1 .. ring_after(position, lines) - 1) {
                store(SELF, STAMP(line), 0, RELAXED)
            }
#endif
            position = ring_after(position, lines);
            lines = 0;
            line = 0;
            ring_return_room()
        }
    :: else -> break
    od
}
