/* The timeline, in the Trace Event format: a track for each thread of a rank, and an arrow for each message. */
#pragma once

#include "watch/thread_profile.h"

#include <stdio.h>

/* The next message with this envelope leaves for the rank `destination`, or has been received there. */
void trace_message(enum trace_event_kind kind, struct envelope envelope, int destination);

/* Prints this process's events, each after a comma. `origin` is the job's start, in nanoseconds since 1970. */
void trace_print(FILE *stream, int64_t origin);
