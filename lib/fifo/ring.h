/* Rings of packets in shared memory, the same between threads as between processes.
 *
 * A packet starts on a cache line, and its first word, the stamp, says that it is there: a small message crosses in
 * one line, and the reader polls nothing else. The last packet of a lap runs on into slack behind the ring.
 *
 *     | stamp from body... | stamp from body................ | (stale) ...            | slack |
 *       ^ reader                                               ^ writer
 *
 * An inbox has many writers, who reserve room with a compare-and-swap. A lane has one, and needs no locked instruction.
 * Old payload must never pass for a stamp: an inbox's reader wipes it, and a lane's writer checks where it stops. */
#pragma once

#include "fifo/address.h"

enum { RING_SLACK = 8 * KIB };

struct packet {
    _Atomic uint32_t stamp; /* lap parity (2 bits, never 0), kind (6), bytes of body (24) */
    uint32_t from;          /* in an inbox, the low bits of the sender's address */
    alignas(8) char body[];
};

enum {
    STAMP_SENDER_SHIFT = 20, /* in an inbox, the rest of that address takes the place of the high bits of the size */
    STAMP_KIND_SHIFT = 24,
    STAMP_LAP_SHIFT = 30,
    STAMP_KINDS = 1 << (STAMP_LAP_SHIFT - STAMP_KIND_SHIFT),
    ONE_LINE_BODY = CACHE_LINE - sizeof(struct packet),
    HANDFUL_OF_LINES = ONE_LINE_BODY + 3 * CACHE_LINE,
    FEW_LINES = 2 * KIB, /* a longer copy writes whole lines without fetching them */
    RING_BODY_LIMIT = ONE_LINE_BODY + 8 * KIB,
};
static_assert(sizeof(struct packet) + RING_BODY_LIMIT <= CACHE_LINE + RING_SLACK, "the slack holds the largest packet");
static_assert(32 + STAMP_KIND_SHIFT - STAMP_SENDER_SHIFT == ADDRESS_INDEX_BITS + ADDRESS_PROCESS_BITS,
              "a packet holds an address");

/* The packets follow it. Pairs of lines, since processors fetch the next line with each. */
struct ring {
    alignas(2 * CACHE_LINE) _Atomic uint64_t drained;  /* only the reader writes */
    alignas(2 * CACHE_LINE) _Atomic uint64_t reserved; /* only an inbox's writers write */
    _Atomic int32_t writer;                            /* their lock, in a job that survives */
    alignas(2 * CACHE_LINE) _Atomic uint64_t blocked;  /* who sleeps until there is room; see mate_want_room() */
};

/* One side's private place in a ring. */
struct ring_cursor {
    struct ring *ring;
    uint64_t position; /* bytes since the ring was new */
    uint64_t capacity; /* a power of two */
};

struct ring_writer {
    struct ring_cursor at;
    uint64_t limit;         /* there is known to be room up to here */
    uint64_t payload_until; /* up to here, a line may hold payload of the lap before */
};

static inline size_t ring_bytes(size_t capacity)
{
    return sizeof(struct ring) + capacity + RING_SLACK;
}

static inline uint32_t stamp_of(unsigned kind, size_t bytes)
{
    return kind << STAMP_KIND_SHIFT | (uint32_t)bytes;
}

static inline unsigned stamp_kind(uint32_t stamp)
{
    return stamp >> STAMP_KIND_SHIFT & (STAMP_KINDS - 1);
}

static inline size_t stamp_bytes(uint32_t stamp)
{
    return stamp & ((1U << STAMP_KIND_SHIFT) - 1);
}

static ALWAYS_INLINE uint32_t ring_lap(const struct ring_cursor *cursor, uint64_t position)
{
    return position & cursor->capacity ? 2 : 1;
}

static ALWAYS_INLINE struct packet *ring_packet(const struct ring_cursor *cursor, uint64_t position)
{
    return (struct packet *)(void *)((char *)(cursor->ring + 1) + (position & (cursor->capacity - 1)));
}

static ALWAYS_INLINE size_t ring_left_in_lap(const struct ring_cursor *cursor)
{
    return cursor->capacity - (cursor->position & (cursor->capacity - 1));
}

/* Where the packet after the one at the cursor starts. */
static ALWAYS_INLINE uint64_t ring_after(const struct ring_cursor *cursor, size_t bytes)
{
    if (bytes <= ONE_LINE_BODY)
        return cursor->position + CACHE_LINE;
    return cursor->position + min_size(round_up(sizeof(struct packet) + bytes, CACHE_LINE), ring_left_in_lap(cursor));
}

/* The stamp of the packet at the reader's cursor, or 0 if it is not there yet. */
static ALWAYS_INLINE uint32_t ring_peek(const struct ring_cursor *reader)
{
    /* Takes the body from the writer, whose release is in ring_stamp(). */
    uint32_t stamp = atomic_load_explicit(&ring_packet(reader, reader->position)->stamp, memory_order_acquire);
    return stamp >> STAMP_LAP_SHIFT == ring_lap(reader, reader->position) ? stamp : 0;
}

/* The same for a reader that knows what it expects. */
static ALWAYS_INLINE bool packet_has_stamp(const struct packet *packet, uint32_t stamp)
{
    return atomic_load_explicit(&packet->stamp, memory_order_acquire) == stamp;
}

/* Gives the writers back the room of what has been read. Their acquire is in ring_refresh_limit(). */
static ALWAYS_INLINE void ring_return_room(const struct ring_cursor *reader)
{
    atomic_store_explicit(&reader->ring->drained, reader->position, memory_order_release);
}

static ALWAYS_INLINE void ring_stamp(const struct ring_cursor *writer, unsigned kind, size_t bytes)
{
    uint32_t stamp = ring_lap(writer, writer->position) << STAMP_LAP_SHIFT | stamp_of(kind, bytes);
    /* Hands the body to the reader, whose acquire is in ring_peek(). */
    atomic_store_explicit(&ring_packet(writer, writer->position)->stamp, stamp, memory_order_release);
}

static inline void ring_refresh_limit(struct ring_writer *writer)
{
    writer->limit = atomic_load_explicit(&writer->at.ring->drained, memory_order_acquire) + writer->at.capacity;
}

/* Whether the reader has read all, and is done with it. */
static inline bool ring_is_drained(struct ring_writer *writer)
{
    ring_refresh_limit(writer);
    return writer->limit == writer->at.position + writer->at.capacity;
}

/* Whether a packet fits, with a line to spare, by what the writer last heard from the reader. */
static ALWAYS_INLINE bool ring_has_room(const struct ring_writer *writer, size_t bytes)
{
    return ring_after(&writer->at, bytes) < writer->limit;
}

/* `at` is a copy of the writer's cursor, which the compiler need not load again after the body was written. */
static ALWAYS_INLINE void lane_publish(struct ring_writer *writer, struct ring_cursor at, unsigned kind, size_t bytes)
{
    uint64_t after = ring_after(&at, bytes);
    if (unlikely(after < writer->payload_until)) {
        /* Relaxed: only we write the line, and the reader comes to it through the stamp below. */
        _Atomic uint32_t *stale = &ring_packet(&at, after)->stamp;
        if (atomic_load_explicit(stale, memory_order_relaxed) >> STAMP_LAP_SHIFT == ring_lap(&at, after))
            atomic_store_explicit(stale, 0, memory_order_relaxed);
    }
    ring_stamp(&at, kind, bytes);
    if (bytes > ONE_LINE_BODY)
        writer->payload_until = after + at.capacity;
    writer->at.position = after;
}

/* Moves the writer's cursor to room of its own, which it must then fill and publish. False if the inbox is full. */
bool inbox_reserve(struct ring_writer *writer, size_t bytes);
void inbox_publish(const struct ring_writer *writer, address_t from, unsigned kind, size_t bytes);

/* Gives the sender of a packet in an inbox, and leaves its stamp as it would be in a lane. */
static ALWAYS_INLINE address_t inbox_take_sender(const struct packet *packet, uint32_t *stamp)
{
    uint32_t high_bits = (uint32_t)stamp_bytes(*stamp) >> STAMP_SENDER_SHIFT;
    *stamp -= high_bits << STAMP_SENDER_SHIFT;
    return (address_t)high_bits << 32 | packet->from;
}

/* Unlike ring_peek(), it sees room that has only been reserved. */
static inline bool inbox_is_empty(const struct ring_cursor *reader)
{
    return atomic_load(&reader->ring->reserved) == reader->position;
}

/* Moves the reader past a packet. */
void inbox_consume(struct ring_cursor *reader, size_t bytes);
