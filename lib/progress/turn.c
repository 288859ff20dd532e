#include "progress/turn.h"

#include "base/seed.h"
#include "endpoint/failures.h"
#include "endpoint/network.h"
#include "endpoint/shuttle.h"
#include "progress/lane_stream.h"
#include "progress/late_packets.h"
#include "protocol/stripes.h"

#include <stdlib.h>

/* From one ring in one turn, so that no sender starves the others. */
enum { PACKETS_PER_TURN = 64 };

/* Returns whether to read on. Once every receive is served, looking further would only delay the one who waits, and
 * would turn messages into unexpected ones just before their receives are posted. The same holds of a sender that has
 * run ahead to later collectives. */
static ALWAYS_INLINE bool handle(struct endpoint *endpoint, struct peer *from, uint32_t stamp, const void *body)
{
    size_t bytes = stamp_bytes(stamp);
    peer_show_receiving(from);
    count_received(from, bytes);
    bool served_a_receive;
    if (likely(stamp_kind(stamp) == PACKET_MESSAGE)) {
        served_a_receive = message_deliver(endpoint, from, body, bytes);
        if (!served_a_receive)
            return ((const struct envelope *)body)->context % SPACE_COUNT != SPACE_BLOCKING_COLLECTIVES;
    } else {
        bool continues_message = stamp_kind(stamp) == PACKET_PIECE && from->receiving;
        packet_dispatch(from, stamp_kind(stamp), body, bytes);
        served_a_receive = continues_message && !from->receiving;
    }
    return !served_a_receive || !list_is_empty(&endpoint->matcher.posted);
}

static OUT_OF_LINE void drain_lane(struct endpoint *endpoint, struct inbound_lane *lane, uint32_t stamp)
{
    struct ring_cursor *reader = &lane->reader;
    int budget = PACKETS_PER_TURN;
    while (stamp) {
        struct lane_packet packet = lane_packet_at(lane->from, reader, stamp);
        reader->position = ring_after(reader, stamp_bytes(stamp));   /* first, since the packet may replace the lane */
        int source = ((const struct envelope *)packet.body)->source; /* if it is a message */
        bool reads_on = handle(endpoint, lane->from, packet.stamp, packet.body);
        lane_packet_finish(lane->from, packet);
        if (!reads_on)
            break;
        if (stamp_bytes(stamp) > KIB)
            mate_give_room(reader);
        budget--;
        uint32_t previous = stamp;
        stamp = budget > 0 ? ring_peek(reader) : 0;
        if (!stamp && budget > 0 && is_message_of_few_lines(previous) && !thread_shares_its_core())
            fall_behind_stream(&endpoint->matcher, source);
        if (stamp == previous && is_one_line_message(stamp) && expects_stream(&endpoint->matcher)) {
            budget -= lane_read_stream(lane->from, reader, stamp, budget);
            if (budget == 0 || list_is_empty(&endpoint->matcher.posted))
                break;
            stamp = ring_peek(reader);
        }
    }
    mate_give_room(reader);
}

static OUT_OF_LINE void drain_inbox(struct endpoint *endpoint, uint32_t stamp)
{
    struct ring_cursor *reader = &endpoint->inbox;
    for (int handled = 1; stamp; handled++) {
        const struct packet *packet = ring_packet(reader, reader->position);
        address_t from = inbox_take_sender(packet, &stamp);
        if (!job_is_seeded() || !late_packet_keep(endpoint, from, stamp, packet->body))
            handle(endpoint, peer_at(endpoint, from), stamp, packet->body);
        inbox_consume(reader, stamp_bytes(stamp));
        mate_give_room(reader);
        stamp = handled < PACKETS_PER_TURN ? ring_peek(reader) : 0;
    }
}

static COLD bool handle_late_packets(struct endpoint *endpoint)
{
    bool happened = false;
    for (struct late_packet *late; (late = late_packet_take(endpoint)); free(late)) {
        handle(endpoint, peer_at(endpoint, late->from), late->stamp, late->body);
        happened = true;
    }
    return happened;
}

static OUT_OF_LINE bool do_chores(struct endpoint *endpoint, bool thorough)
{
    bool happened = endpoint->network && network_turn(endpoint->network, thorough);
    if (endpoint->network && !list_is_empty(&endpoint->network->striped))
        happened |= stripes_turn(endpoint->network);
    if (unlikely(endpoint->late_packet_count > 0))
        happened |= handle_late_packets(endpoint);
    if (!list_is_empty(&endpoint->backlogged))
        happened |= backlogs_push(endpoint);
    if (unlikely(endpoint->failures))
        happened |= failures_attend(endpoint);
    while (!list_is_empty(&endpoint->tasks)) {
        struct task *task = CONTAINER_OF(list_pop(&endpoint->tasks), struct task, link);
        task->run(task);
        happened = true;
    }
    if (endpoint->network)
        network_flush(endpoint->network);
    endpoint->has_chores = endpoint->network || endpoint->failures || !list_is_empty(&endpoint->backlogged) ||
                           endpoint->late_packet_count > 0;
    return happened;
}

/* One who spins looks at a few of them in each turn, so that peers which have gone quiet cost the busy ones little. */
static OUT_OF_LINE bool poll_cold_lanes(struct endpoint *endpoint, bool thorough)
{
    bool happened = false;
    int cold = endpoint->lane_count - HOT_LANES;
    int looks = cold;
    if (!thorough && looks > COLD_LANES_PER_QUICK_TURN)
        looks = COLD_LANES_PER_QUICK_TURN;
    for (int look = 0; look < looks; look++) {
        endpoint->next_cold++;
        if (endpoint->next_cold >= (unsigned)cold)
            endpoint->next_cold = 0;
        int lane = HOT_LANES + (int)endpoint->next_cold;
        uint32_t stamp = ring_peek(&endpoint->lanes[lane].reader);
        if (stamp) {
            drain_lane(endpoint, &endpoint->lanes[lane], stamp);
            lane_promote(endpoint, lane);
            happened = true;
        }
    }
    return happened;
}

static ALWAYS_INLINE bool turn(struct endpoint *endpoint, bool thorough)
{
    bool happened = false;
    counter_add(&endpoint->turns, 1);
    uint32_t stamp = ring_peek(&endpoint->inbox);
    if (unlikely(stamp)) {
        drain_inbox(endpoint, stamp);
        happened = true;
    }
    for (int lane = 0; lane < endpoint->lane_count && lane < HOT_LANES; lane++) {
        stamp = ring_peek(&endpoint->lanes[lane].reader);
        if (stamp) {
            drain_lane(endpoint, &endpoint->lanes[lane], stamp);
            happened = true;
        }
    }
    if (endpoint->lane_count > HOT_LANES && (thorough || !happened || endpoint->turns % HOT_LANES == 0))
        happened |= poll_cold_lanes(endpoint, thorough);
    if (unlikely(endpoint->has_chores))
        happened |= do_chores(endpoint, thorough);
    if (happened)
        endpoint_wake(endpoint); /* another thread may be asleep on what we did */
    return happened;
}

OUT_OF_LINE bool progress_turn(struct endpoint *endpoint)
{
    return turn(endpoint, true);
}

bool progress_quick_turn(struct endpoint *endpoint)
{
    return turn(endpoint, false);
}

bool progress_prepare_sleep(struct endpoint *endpoint)
{
    LIST_FOR_EACH (link, &endpoint->backlogged) {
        struct peer *peer = CONTAINER_OF(link, struct peer, backlogged_link);
        if (peer->path != PATH_NETWORK)
            mate_want_room(peer->writer.at.ring, endpoint->slot);
    }
    return !endpoint->network || (network_arm(endpoint->network) && stripes_arm(endpoint->network));
}
