#include "transfer/packing.h"

#include "transfer/timing.h"

/* Gathering is slow enough for a near receiver to keep pace with small pieces. */
enum { SCATTERED_PIECE = 2 * KIB };

size_t piece_bytes(const struct peer *peer, const struct buffer *buffer)
{
    bool stays_in_caches = peer->has_wide_lane && !peer_is_far(peer);
    if (stays_in_caches && !buffer_is_contiguous(buffer))
        return SCATTERED_PIECE;
    return packet_data_limit(peer);
}

size_t long_piece_bytes(const struct peer *peer, const struct buffer *buffer)
{
    return peer->has_wide_lane && buffer_is_contiguous(buffer) ? LARGEST_PIECE : packet_data_limit(peer);
}

void piece_pack(struct peer *peer, const struct buffer *buffer, size_t offset, char *packed, size_t bytes)
{
    if (!peer_is_far(peer) || thread_shares_its_core() || bytes < SMALLEST_FAR_COPY) {
        buffer_pack(buffer, offset, packed, bytes);
        return;
    }
    __builtin_prefetch(packed + bytes + CACHE_LINE - 1); /* the line that lane_publish() will check */
    if (buffer_is_contiguous(buffer)) {
        copy_to_far_ring(peer, packed, buffer_start(buffer) + offset, bytes);
    } else {
        alignas(CACHE_LINE) char gathered[RING_BODY_LIMIT];
        buffer_pack(buffer, offset, gathered, bytes);
        copy_to_far_ring(peer, packed, gathered, bytes);
    }
}
