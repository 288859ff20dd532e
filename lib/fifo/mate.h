/* The processes that share memory with this one, itself included. */
#pragma once

#include "base/shared_memory.h"
#include "fifo/segment.h"
#include "runtime/job.h"

#include <sys/types.h>

struct mate {
    int process;
    size_t register_offset;
    _Atomic bool is_met;

    /* Most pairs on a large node never talk, so the rest is filled in on first use. */
    _Atomic bool is_mapped;
    struct shared_memory segment;
    struct segment_header *header;
    pid_t pid;                          /* as we see it, or 0 if we cannot */
    _Atomic bool reachable;             /* we may copy to and from its private memory */
    _Atomic(char *) views[HEAP_CHUNKS]; /* of its heap: NULL until tried, and MAP_FAILED if we cannot have one */
};

/* NULL for a process that is reached over the network, or has not been met. */
struct mate *mate_of(int process);

/* The same with its segment mapped, which all that follows needs. NULL also if it ended before that. */
struct mate *mapped_mate_of(int process);

static inline struct fifo_slot *mate_slot(const struct mate *mate, int fifo)
{
    return (struct fifo_slot *)(void *)(mate->segment.base + segment_slot_offset(fifo));
}

static inline struct ring *mate_ring(const struct mate *mate, size_t offset)
{
    return (struct ring *)(void *)(mate->segment.base + offset);
}

static inline struct ring_cursor mate_inbox(const struct mate *mate, int fifo)
{
    struct ring *ring = mate_ring(mate, segment_inbox_offset(mate->header->fifo_count, fifo));
    return (struct ring_cursor){ring, 0, segment_inbox_capacity(mate->header->fifo_count)};
}

/* Copies from or to a reachable mate's own addresses. False if the kernel refused. A mate can shut us out at
 * any time, and is then no longer reachable. */
bool mate_read(struct mate *mate, void *to, uintptr_t from, size_t bytes);
bool mate_write(struct mate *mate, uintptr_t to, const void *from, size_t bytes);

/* Where we see a range of its own addresses, if that lies in its heap and we can map it; or else NULL. */
char *mate_view(struct mate *mate, uintptr_t address, size_t bytes);

/* Publishes how to find our segment, which must have room for the register. */
int mates_open(const struct shared_memory *own, size_t register_offset);
size_t mates_register_bytes(void);
void mates_close(void);

/* Maps the segment of a process of this job and host, which has started. Send nothing to it until it knows us too, upon
 * which it rings the doorbell of FIFO 0 if we have asked. */
int mate_meet(int process);
bool mate_knows_us(int process);

/* So that few need to ask the launcher, processes sign the register of the host's first, once they have met that. The
 * last to sign rings every FIFO 0. From then on all know each other, and each should read the register once. */
void mates_sign_register(void);
bool mate_has_signed(int process);
bool mates_have_all_signed(void);
int mates_read_register(void);

/* For a process whose mates may end while it has yet to read what they sent. */
void mates_map_all(void);

/* Of any process of this job that has started. */
int fetch_location(int process, struct location *location);

/* For a contact on this node, whose card has been noted. */
int mate_meet_contact(int process);
void mate_forget(struct mate *contact); /* once no endpoint has a peer in it */

/* What another process needs to map it. Plain data, to be sent in a message. */
struct shared_memory_key {
    int32_t process;
    int32_t descriptor;
    uint64_t bytes;
};

/* The key holds until the creator closes the memory's descriptor. */
struct shared_memory_key shared_memory_key_of(const struct shared_memory *memory);
int mate_map(struct shared_memory_key key, struct shared_memory *memory);

/* Asks the ring's reader to ring `own` doorbell when it has made room. Do this before doorbell_barrier(). */
void mate_want_room(struct ring *ring, struct fifo_slot *own);
COLD void mates_wake_blocked(struct ring *ring);

/* The reader's side: returns the room of what it has read, and wakes whoever asked for it. */
static ALWAYS_INLINE void mate_give_room(const struct ring_cursor *reader)
{
    ring_return_room(reader);
    doorbell_order();
    if (unlikely(atomic_load_explicit(&reader->ring->blocked, memory_order_relaxed))) /* as in doorbell_ring() */
        mates_wake_blocked(reader->ring);
}
