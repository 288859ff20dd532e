#include "watch/counters.h"

#include "coll/choices.h"

#define AT(field) offsetof(struct fifo_slot, field)
#define WAY_COUNTER(way, name, meaning, ...) {"way_" name, "ways", meaning, COUNTS_EVENTS, AT(transfers[way])},
#define ALGORITHM_COUNTER(kind, name, plan, ...)                                                                       \
    {"algorithm_" #plan, "algorithms", "Collectives planned with this algorithm", COUNTS_EVENTS, AT(plans[ROW_##plan])},

const struct counter counter_table[COUNTERS] = {
    {"sent_packets", "traffic", "Packets sent", COUNTS_EVENTS, AT(sent.packets)},
    {"sent_bytes", "traffic", "Bytes sent, in packets or by a direct copy, with their headers", SUMS_BYTES,
     AT(sent.bytes)},
    {"received_packets", "traffic", "Packets received", COUNTS_EVENTS, AT(received.packets)},
    {"received_bytes", "traffic", "Bytes received, counted in the same way", SUMS_BYTES, AT(received.bytes)},
    {"posted_receives", "queues", "Receives that no message has matched yet", SHOWS_LEVEL, AT(posted_receives)},
    {"unexpected_messages", "queues", "Messages that no receive has taken yet", SHOWS_LEVEL, AT(unexpected_messages)},
    {"unexpected_bytes", "queues", "The memory that those messages take", SHOWS_LEVEL, AT(unexpected_bytes)},
    {"unexpected_arrivals", "queues", "Messages that came before their receive", COUNTS_EVENTS,
     AT(unexpected_arrivals)},
    {"sleeps", "waits", "Times that a thread has gone to sleep in a wait", COUNTS_EVENTS, AT(sleeps)},
    {"sleep_time", "waits", "How long threads have slept in waits", SUMS_NANOSECONDS, AT(sleep_time)},
    {"times_given_way", "waits", "Times that a waiting rank has offered its core to another, under the scheduler",
     COUNTS_EVENTS, AT(times_given_way)},
    {"shared_writes", "traffic", "Batches of packets that have shared a write with those of other ranks", COUNTS_EVENTS,
     AT(shared_writes)},
    {"shuttled_packets", "traffic", "Packets sent in a buffer that has come from their receiver", COUNTS_EVENTS,
     AT(shuttled_packets)},
    [COUNTER_OF_COLLISIONS] = {"collisions", "waits", "Times that a thread took over an endpoint from another",
                               COUNTS_EVENTS, AT(collisions)},
    FOR_EACH_WAY(WAY_COUNTER) FOR_EACH_ALGORITHM(ALGORITHM_COUNTER)};
