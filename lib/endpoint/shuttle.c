#include "endpoint/shuttle.h"

#include "base/memory.h"

/* Each side of a pair makes a few, and more if its lane is wide. */
enum {
    FEWEST_MADE = 4,
    LANE_BYTES_FOR_ONE_MORE = 64 * KIB,
    MOST_MADE = FEWEST_MADE + WIDEST_LANE / LANE_BYTES_FOR_ONE_MORE
};

static_assert(sizeof(struct packet) + SHUTTLE_BODY_LIMIT <= SHUTTLE_BYTES, "a shuttle holds its packet");

struct held_shuttle {
    struct packet *packet;
    size_t bytes_read; /* the last time, which are the ones in our cache */
};

struct shuttles {
    size_t made;
    bool any_has_come;
    int held_count;
    struct held_shuttle held[2 * MOST_MADE]; /* the latest last */
};

static struct shuttles *shuttles_of(struct peer *peer)
{
    if (unlikely(!peer->shuttles))
        peer->shuttles = allocate_zeroed(1, sizeof *peer->shuttles);
    return peer->shuttles;
}

/* The first shows whether the peer sends long packets too. One of another job might leave with it. */
static bool make_shuttle(const struct peer *peer, struct shuttles *shuttles)
{
    size_t most = shuttles->any_has_come ? FEWEST_MADE + peer->writer.at.capacity / LANE_BYTES_FOR_ONE_MORE : 1;
    if (shuttles->made >= most || !job_includes(address_process(peer->address)))
        return false;
    shuttles->made++;
    size_t offset = pool_take_shuttle();
    if (offset)
        shuttles->held[shuttles->held_count++] = (struct held_shuttle){(void *)(pool.segment.base + offset), 0};
    return offset != 0;
}

/* The latest of which enough has been read, or else the one that comes closest. It becomes the last. */
static struct packet *choose(struct shuttles *shuttles, size_t bytes)
{
    struct held_shuttle *latest = &shuttles->held[shuttles->held_count - 1], *best = latest;
    for (int place = shuttles->held_count - 2; place >= 0 && best->bytes_read < bytes; place--)
        if (shuttles->held[place].bytes_read > best->bytes_read)
            best = &shuttles->held[place];
    struct held_shuttle chosen = *best;
    *best = *latest;
    *latest = chosen;
    return chosen.packet;
}

void *reserve_in_shuttle(struct peer *peer, size_t bytes)
{
    if (bytes < SMALLEST_SHUTTLED_BODY || bytes > SHUTTLE_BODY_LIMIT || !peer->has_lane || peer->is_diverted)
        return NULL;
    struct shuttles *shuttles = shuttles_of(peer);
    if (shuttles->held_count == 0 && !make_shuttle(peer, shuttles))
        return NULL;
    peer->fills_shuttle = reserve_in_ring(peer, sizeof(struct shuttle_notice)) != NULL;
    return peer->fills_shuttle ? choose(shuttles, bytes)->body : NULL;
}

void publish_in_shuttle(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    peer->fills_shuttle = false;
    counter_add(&peer->endpoint->slot->shuttled_packets, 1);
    const struct packet *shuttle = peer->shuttles->held[--peer->shuttles->held_count].packet;
    bool is_ours = pool_holds(shuttle);
    struct shuttle_notice *notice = reserve_in_ring(peer, sizeof *notice);
    *notice = (struct shuttle_notice){
        .offset = (uint64_t)((const char *)shuttle - (is_ours ? pool.segment.base : peer->mate->segment.base)),
        .stamp = stamp_of(kind, bytes),
        .is_of_sender = is_ours};
    publish_in_ring(peer, PACKET_SHUTTLE, sizeof *notice);
    prefetch_for_write(ring_packet(&peer->writer.at, peer->writer.at.position + CACHE_LINE));
}

/* Prefetches keep more lines under way than a copy does. They ask for writing, so that the lines become ours alone. */
struct packet *shuttle_of_notice(const struct peer *from, const struct shuttle_notice *notice)
{
    char *start = (notice->is_of_sender ? from->mate->segment.base : pool.segment.base) + notice->offset;
    size_t bytes = sizeof(struct packet) + min_size(stamp_bytes(notice->stamp), RING_BODY_LIMIT);
    for (size_t line = 0; line < bytes; line += CACHE_LINE)
        prefetch_for_write(start + line);
    return (void *)start;
}

void shuttle_keep(struct peer *from, struct packet *shuttle, size_t bytes)
{
    struct shuttles *shuttles = shuttles_of(from);
    shuttles->any_has_come = true;
    shuttles->held[shuttles->held_count++] = (struct held_shuttle){shuttle, bytes};
}
