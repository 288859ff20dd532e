/* An inbox in a job that survives. A writer that died between reserving and publishing would leave a hole at which the
 * reader waits for ever. So there the writers take turns, under a lock that names its holder, and whoever finds that
 * the holder has died finishes or undoes its packet. The reader's side is as usual. */
#pragma once

#include "fifo/ring.h"

/* These stand in for inbox_reserve() and inbox_publish(). */
bool guarded_inbox_reserve(struct ring_writer *writer, size_t bytes);
void guarded_inbox_publish(const struct ring_writer *writer, address_t from, unsigned kind, size_t bytes);
