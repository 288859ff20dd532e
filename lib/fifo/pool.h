/* This process's pool of FIFOs: its segment and, in a job that spans nodes, a UCX worker for each FIFO. */
#pragma once

#include "fifo/mate.h"

/* A sender starts in its peer's inbox, gets a narrow lane once it is busy, and a wide one once it sends in bulk. */
enum { NARROW_LANE = 32 * KIB, WIDEST_LANE = 1 * MIB, STAGE_BYTES = WIDEST_LANE, SHUTTLE_BYTES = 36 * KIB };

struct pool {
    int size;
    _Atomic bool uses_network; /* it may come to, on meeting another job */
    struct shared_memory segment;
    struct segment_header *header;
};

extern struct pool pool;

int pool_open(void);

/* Only after a fence that shows that nobody needs us any more, and after workers_close(). */
void pool_close(void);

static inline struct fifo_slot *pool_slot(int fifo)
{
    return (struct fifo_slot *)(void *)(pool.segment.base + segment_slot_offset(fifo));
}

int pool_reserve_inbox(int fifo);

/* Moves an inbox's memory next to the calling thread. */
void pool_place_inbox(int fifo);

/* Gives the offset of a new lane in our segment, or 0 if the budget or the memory is used up. Any thread may call. */
size_t pool_take_lane(size_t capacity);

/* The same for a shuttle; see endpoint/shuttle.h. */
size_t pool_take_shuttle(void);

/* The capacity of a lane for bulk data. */
size_t pool_wide_lane(void);

/* Memory from which mates can read in place, in exchange for a wide lane. */
struct stage {
    size_t offset, reserved;
};

/* Gives its start, with `bytes` usable, or NULL. Pages are reserved only as needed, since each takes microseconds. */
void *pool_provide_stage(struct stage *stage, size_t bytes);

static inline bool pool_holds(const void *address)
{
    return (uintptr_t)address - (uintptr_t)pool.segment.base < pool.segment.bytes;
}
