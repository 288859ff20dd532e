#include "progress/late_packets.h"

#include "base/memory.h"
#include "base/seed.h"

#include <string.h>

/* So that a flood neither fills the memory nor makes the list long. */
enum { MOST_LATE_PACKETS = 256 };

static struct late_packet *packet_at(struct list *link)
{
    return CONTAINER_OF(link, struct late_packet, link);
}

static const struct late_packet *last_from(const struct endpoint *endpoint, address_t sender)
{
    for (struct list *link = endpoint->late_packets.prev; link != &endpoint->late_packets; link = link->prev)
        if (packet_at(link)->from == sender)
            return packet_at(link);
    return NULL;
}

/* Only the endpoint's own thread is sure to come back for it. */
static bool may_delay(const struct endpoint *endpoint, address_t sender)
{
    return thread_is_seeded() && endpoint_attached() == endpoint &&
           address_process(sender) == address_process(endpoint->address);
}

bool late_packet_keep(struct endpoint *endpoint, address_t from, uint32_t stamp, const void *body)
{
    uint64_t time = may_delay(endpoint, from) ? seed_plan_arrival() : seed_now();
    const struct late_packet *ahead = last_from(endpoint, from);
    if (!ahead && seed_time_has_come(time))
        return false;
    if (ahead && ahead->time > time)
        time = ahead->time;

    struct late_packet *late = allocate(sizeof *late + stamp_bytes(stamp));
    *late = (struct late_packet){.time = time, .from = from, .stamp = stamp};
    memcpy(late->body, body, stamp_bytes(stamp));
    struct list *next = &endpoint->late_packets;
    while (next->prev != &endpoint->late_packets && packet_at(next->prev)->time > time)
        next = next->prev;
    list_append(next, &late->link);
    endpoint->late_packet_count++;
    endpoint->has_chores = true;
    return true;
}

struct late_packet *late_packet_first(const struct endpoint *endpoint)
{
    return endpoint->late_packet_count > 0 ? packet_at(endpoint->late_packets.next) : NULL;
}

struct late_packet *late_packet_take(struct endpoint *endpoint)
{
    struct late_packet *first = late_packet_first(endpoint);
    if (!first || (endpoint->late_packet_count <= MOST_LATE_PACKETS && !seed_time_has_come(first->time)))
        return NULL;
    list_remove(&first->link);
    endpoint->late_packet_count--;
    return first;
}
