#include "fifo/guarded_inbox.h"

#include "fifo/process_lock.h"

/* Payload that was never published must not pass for a stamp later, and the reader will not wipe it. */
static void wipe_free_room(struct ring_writer *writer)
{
    ring_refresh_limit(writer);
    uint64_t end = min_size(ring_after(&writer->at, RING_BODY_LIMIT), writer->limit);
    for (uint64_t line = writer->at.position + CACHE_LINE; line < end; line += CACHE_LINE)
        atomic_store(&ring_packet(&writer->at, line)->stamp, 0);
}

/* We may die in here too, so it can be done twice. */
static COLD void repair(struct ring_writer *writer)
{
    uint32_t stamp = ring_peek(&writer->at);
    if (!stamp) {
        wipe_free_room(writer);
        return;
    }
    inbox_take_sender(ring_packet(&writer->at, writer->at.position), &stamp);
    writer->at.position = ring_after(&writer->at, stamp_bytes(stamp));
    atomic_store(&writer->at.ring->reserved, writer->at.position);
}

bool guarded_inbox_reserve(struct ring_writer *writer, size_t bytes)
{
    struct ring *ring = writer->at.ring;
    bool holder_has_died = process_lock_take(&ring->writer);
    writer->at.position = atomic_load(&ring->reserved);
    if (holder_has_died)
        repair(writer);
    if (!ring_has_room(writer, bytes))
        ring_refresh_limit(writer);
    if (ring_has_room(writer, bytes))
        return true;
    process_lock_drop(&ring->writer);
    return false;
}

void guarded_inbox_publish(const struct ring_writer *writer, address_t from, unsigned kind, size_t bytes)
{
    inbox_publish(writer, from, kind, bytes);
    atomic_store(&writer->at.ring->reserved, ring_after(&writer->at, bytes));
    process_lock_drop(&writer->at.ring->writer);
}
