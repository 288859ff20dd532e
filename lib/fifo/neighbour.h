/* The processes that share memory with this one, itself included. */
#pragma once

#include "base/shared_memory.h"
#include "fifo/segment.h"

struct neighbour {
    int process;
    struct shared_memory segment;
    struct segment_header *header;
    bool reachable;          /* we may copy to and from its private memory */
    _Atomic int helper_pipe; /* opened on first use */
};

/* NULL for a process that is reached over the network. */
struct neighbour *neighbour_of(int process);

static inline struct fifo_slot *neighbour_slot(const struct neighbour *neighbour, int fifo)
{
    return (struct fifo_slot *)(void *)(neighbour->segment.base + segment_slot_offset(fifo));
}

static inline struct ring *neighbour_ring(const struct neighbour *neighbour, size_t offset)
{
    return (struct ring *)(void *)(neighbour->segment.base + offset);
}

static inline struct ring_cursor neighbour_inbox(const struct neighbour *neighbour, int fifo)
{
    struct ring *ring = neighbour_ring(neighbour, segment_inbox_offset(neighbour->header->fifo_count, fifo));
    return (struct ring_cursor){ring, 0, INBOX_CAPACITY};
}

/* Copies from or to a reachable neighbour's own addresses. False if the kernel refused. */
bool neighbour_read(const struct neighbour *neighbour, void *to, uintptr_t from, size_t bytes);
bool neighbour_write(const struct neighbour *neighbour, uintptr_t to, const void *from, size_t bytes);

/* Before and after the start-up fence: tells how to find our segment, and maps those of the node. */
int neighbours_publish(const struct shared_memory *own);
int neighbours_meet(const struct shared_memory *own);
void neighbours_part(void);

void neighbour_wake_helper(struct neighbour *neighbour);

/* Asks the ring's reader to ring `own` doorbell when it has made room. Do this before doorbell_barrier(). */
void neighbour_want_room(struct ring *ring, struct fifo_slot *own);
COLD void neighbours_offer_room(struct ring *ring);

/* The reader's side: returns the room of what it has read, and wakes whoever asked for it. */
static ALWAYS_INLINE void neighbour_give_room(const struct ring_cursor *reader)
{
    ring_return_room(reader);
    doorbell_order();
    if (unlikely(atomic_load_explicit(&reader->ring->blocked, memory_order_relaxed))) /* as in doorbell_ring() */
        neighbours_offer_room(reader->ring);
}
