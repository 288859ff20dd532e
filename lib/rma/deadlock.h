/* Finds a circle of ranks that each hold a lock of one window and wait for another, and ends the job with the cause.
 *
 * A rank that has waited long starts a search, which goes from holders to those who wait for them:
 *
 *     holder --- HELD ---> the lock's rank --- YOU_WAIT ---> each waiter, who does the same for the locks it holds
 *
 * Whoever it reaches cannot go on before the first rank does. So if it comes back to that rank, in the same wait, the
 * deadlock is real. Only locks that the waiting thread took count, since another thread may yet release its own. */
#pragma once

#include "rma/target.h"

/* Without the endpoint's lock, by the thread that waits for this target's. */
void deadlock_search(struct target *awaited);

/* For the two notices. */
void deadlock_tell_waiters(struct window *window, const struct notice *held);
void deadlock_pass_on(struct window *window, const struct notice *you_wait);
