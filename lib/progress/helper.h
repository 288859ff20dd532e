/* The helper is the one thread that Weft adds to a process. It answers for endpoints that nobody attends, and it passes
 * the network's events on to those who sleep. With WEFT_PROGRESS=thread it is the progress thread.
 *
 * It ticks only while some endpoint is in use by a thread that is awake. An endpoint that took no turn between two
 * ticks is adopted: the helper drives it until it is idle, arms its doorbell, and then wakes only when that rings. */
#pragma once

#include "endpoint/endpoint.h"

int helper_start(void);
void helper_stop(void);

/* The epoll set for worker_arm(). */
int helper_watcher(void);

/* Makes it tick again, after a change that it must look at. */
void helper_nudge(void);

/* With the lock: a thread has come back to an adopted endpoint. */
void helper_hand_back(struct endpoint *endpoint);
