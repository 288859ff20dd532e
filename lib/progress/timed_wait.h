/* Waits that end at a deadline at the latest. The endpoint advances as in any wait, and the helper rings its doorbell
 * when the time is up or the descriptor is ready. Each returns false if the time ran out. */
#pragma once

#include "endpoint/endpoint.h"
#include "progress/monitor.h"

/* The condition must change in a turn of the endpoint, or before timed_wait_ring(). */
bool wait_for_condition(struct endpoint *endpoint, bool (*holds)(void *state), void *state, uint64_t deadline);
void timed_wait_ring(void *endpoint); /* any thread may call */

/* For a condition that changes without a ring. */
bool wait_polling(struct endpoint *endpoint, bool (*holds)(void *state), void *state, uint64_t deadline);

/* `events` are poll()'s. */
bool wait_for_descriptor(struct endpoint *endpoint, int descriptor, short events, uint64_t deadline);

void wait_for_time(struct endpoint *endpoint, uint64_t deadline);
