#include "fifo/ring.h"

#include "base/sanitizer.h"

bool inbox_reserve(struct ring_writer *writer, size_t bytes)
{
    /* Relaxed: the word only shares out room. The reader's release and our stamp order what is in it. */
    _Atomic uint64_t *reserved = &writer->at.ring->reserved;
    writer->at.position = atomic_load_explicit(reserved, memory_order_relaxed);
    do {
        if (!ring_has_room(writer, bytes))
            ring_refresh_limit(writer);
        if (!ring_has_room(writer, bytes))
            return false;
    } while (!atomic_compare_exchange_weak_explicit(reserved, &writer->at.position, ring_after(&writer->at, bytes),
                                                    memory_order_relaxed, memory_order_relaxed));
    sanitizer_acquire(writer->at.ring); /* this lap's writes follow the last lap's by way of the reader */
    return true;
}

/* The stamp comes after the release that covers this lap, so the sanitizer is shown its ordering but not its store. */
__attribute__((no_sanitize("thread"))) void inbox_publish(const struct ring_writer *writer, address_t from,
                                                          unsigned kind, size_t bytes)
{
    ring_packet(&writer->at, writer->at.position)->from = (uint32_t)from;
    sanitizer_release(writer->at.ring);
    sanitizer_release(ring_packet(&writer->at, writer->at.position));
    ring_stamp(&writer->at, kind, from >> 32 << STAMP_SENDER_SHIFT | bytes);
}

void inbox_consume(struct ring_cursor *reader, size_t bytes)
{
    uint64_t after = ring_after(reader, bytes);
    /* Relaxed: ring_return_room() puts these before the next lap's writes. */
    for (uint64_t line = reader->position + CACHE_LINE; line < after; line += CACHE_LINE)
        atomic_store_explicit(&ring_packet(reader, line)->stamp, 0, memory_order_relaxed);
    reader->position = after;
}
