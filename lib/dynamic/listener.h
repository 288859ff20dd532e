/* Listening sockets, whose callers the helper accepts. */
#pragma once

#include "progress/monitor.h"

/* All of these need the monitors' lock. */

/* Takes over a socket that listens, and does not block. The caller has set `on_ready` and `destroy`. */
int listener_add(struct monitor *listener, int socket);

/* The next caller, or -1. While the process has no descriptor to spare, the listener pauses. */
int listener_accept(struct monitor *listener);

/* Leaves callers in the kernel's queue for a moment. */
void listener_pause(struct monitor *listener);
