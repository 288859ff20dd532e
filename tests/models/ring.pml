/* What the lane and the inbox share: lib/fifo/ring.h, with positions counted in cache lines.
 *
 * A packet's first line has a stamp and a word of body. Each further line has payload where a stamp would be, and that
 * payload looks like a stamp of the next lap. Body and payload name the packet's position, so the reader can check them. */

#define CAPACITY 4
#define LOCATIONS (1 + 2 * CAPACITY + LONGEST - 1)
#define DRAINED 1
#define MAY_MISS(thread, at) (thread == THREADS - 1) /* the reader; a writer that misses room only waits */
#include "memory.pml"

#define BODY(position) (2 + (position) % CAPACITY)
#define STAMP(position) (2 + CAPACITY + (position) % CAPACITY) /* the lines of a packet run on from here into the slack */

#define IS_PAYLOAD 32
#define LAP_OF(word) ((word) >> 6)
#define REST_OF(word) ((word) & 31)

#define ring_lap(position) ((position) & CAPACITY -> 2 : 1)
#define LAP_END(position) (((position) | (CAPACITY - 1)) + 1)
#define ring_after(position, lines) ((position) + (lines) < LAP_END(position) -> (position) + (lines) : LAP_END(position))

#define ring_has_room (ring_after(position, lines) < limit)

#ifdef RELAXED_STAMP
#define STAMP_ORDER RELAXED
#else
#define STAMP_ORDER RELEASE
#endif

#ifdef RELAXED_ROOM
#define ROOM_ORDER RELAXED
#else
#define ROOM_ORDER RELEASE
#endif

/* A writer that finds no room tries again, which changes nothing until the reader has moved. */
inline ring_refresh_limit()
{
    d_step { LOAD(SELF, DRAINED) + CAPACITY != limit; limit = LOAD(SELF, DRAINED) + CAPACITY; acquire(SELF) }
}

inline fill()
{
    store(SELF, BODY(position), position + 1, RELAXED);
    for (line : 1 .. lines - 1) {
        store(SELF, STAMP(position) + line, ring_lap(position + CAPACITY) << 6 | IS_PAYLOAD | position, RELAXED)
    }
    line = 0
}

inline ring_stamp()
{
    store(SELF, STAMP(position), ring_lap(position) << 6 | lines, STAMP_ORDER)
}

/* A packet that never shows leaves the reader blocked here, which is an invalid end state. */
inline peek_and_check()
{
    d_step {
        LAP_OF(LOAD(SELF, STAMP(position))) == ring_lap(position);
        assert(!(LOAD(SELF, STAMP(position)) & IS_PAYLOAD));
        lines = REST_OF(LOAD(SELF, STAMP(position)));
#ifndef RELAXED_PEEK
        acquire(SELF)
#endif
    }
    d_step {
        assert(LOAD(SELF, BODY(position)) == position + 1);
        for (line : 1 .. lines - 1) {
            assert(LOAD(SELF, STAMP(position) + line) & IS_PAYLOAD);
            assert(REST_OF(LOAD(SELF, STAMP(position) + line)) == position)
        }
        line = 0
    }
}

inline ring_return_room()
{
    store(SELF, DRAINED, position, ROOM_ORDER)
}
