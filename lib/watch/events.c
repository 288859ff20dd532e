#include "watch/events.h"

const struct event_type event_table[EVENT_KINDS] = {
    [EVENT_UNEXPECTED_MESSAGE] = {"unexpected_message",
                                  "queues",
                                  "A message has come before its receive",
                                  {"endpoint", "source", "tag", "bytes"}},
    [EVENT_LANE] = {"lane_opened",
                    "traffic",
                    "A sender has earned a ring of its own to a peer on the node",
                    {"endpoint", "peer_process", "peer_endpoint", "bytes"}},
    [EVENT_SLEEP] = {"woke_up", "waits", "A thread has slept in a wait", {"endpoint", "nanoseconds"}},
};

_Atomic bool event_has_listeners[EVENT_KINDS];
