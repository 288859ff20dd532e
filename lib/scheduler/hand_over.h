/* A runner goes from one fiber straight to the next, with no system call. It has a stack of its own only for when none
 * is ready. Whoever runs next deals with the fiber that has left, since only then are that one's registers saved. */
#pragma once

#include "scheduler/fiber.h"

/* For a fiber that is pinned on a runner. Returns when it runs again, still pinned, and maybe on its own thread. */
void hand_over(struct fiber *self, enum departure departure);

/* For a pinned fiber that has left its own thread, once it runs again. */
void hand_over_finish(struct fiber *self);

/* For a signal's handler that has kept the current fiber's frame. */
_Noreturn void hand_over_from_signal(struct runner *runner);

/* A runner's life. Returns when the scheduler stops and no fiber is away. */
void runner_serve(struct runner *runner);
