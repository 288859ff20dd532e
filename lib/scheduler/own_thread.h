/* A fiber's own thread, while the fiber is away. It sleeps on a side stack with all signals blocked, since a handler
 * must not run beside the fiber. It waits for them instead: one that comes recalls the fiber, and is delivered then. */
#pragma once

#include "scheduler/fiber.h"

enum { TICK_SIGNAL = 26 }; /* SIGVTALRM, which only runners take */

/* The fiber leaves its own thread. Returns when it runs again, which may be on a runner or back here. */
void own_thread_leave(struct fiber *self);

/* For a fiber that finds itself back, unless it came with a signal's frame. */
void own_thread_arrive(struct fiber *self);

/* For a runner that has the fiber in hand. With a frame, which ends at `end`, the fiber goes on from there. */
void own_thread_take_back(struct fiber *fiber);
void own_thread_keep_frame(struct fiber *fiber, const ucontext_t *frame, const char *end);

/* Has it sent back soon, wherever it is. Any thread may call. */
void fiber_recall(struct fiber *fiber);
