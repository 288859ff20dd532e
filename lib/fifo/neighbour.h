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

/* Copies from or to a reachable neighbour's own addresses. False if the kernel refused. */
bool neighbour_read(const struct neighbour *neighbour, void *to, uintptr_t from, size_t bytes);
bool neighbour_write(const struct neighbour *neighbour, uintptr_t to, const void *from, size_t bytes);

/* Maps the segments of the node. Each process has published its key; `own` is ours. */
int neighbours_meet(const struct shared_memory *own);
int neighbours_publish(const struct shared_memory *own);
void neighbours_part(void);

void neighbour_wake_helper(struct neighbour *neighbour);

/* Asks the ring's reader to ring `own` doorbell when it has made room. Do this before doorbell_barrier(). */
void neighbour_want_room(struct ring *ring, struct fifo_slot *own);
COLD void neighbours_offer_room(struct ring *ring);
