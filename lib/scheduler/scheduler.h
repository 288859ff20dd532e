/* Where a process has more ranks than cores, a rank that waits hands its core straight to one that is ready. This is
 * what the rest of Weft sees of that; fiber.h has the picture. */
#pragma once

#include "scheduler/fiber.h"

/* Starts a runner for each of the cpus, as runners_start() takes them. False if the kernel must schedule the ranks:
 * under a debugger or a sanitizer, or on a system that lacks what it takes. Neither may overlap an enrolment. */
bool scheduler_start(int runner_count, const int cpus[], struct wakeup_queue *wakeups);
void scheduler_stop(void);

/* Makes the calling thread a fiber, which that wakeup rings. It is rank `place` of `count`, and starts near its
 * neighbours. It stays on its own thread until it first waits. */
void scheduler_enrol(struct wakeup *wakeup, int place, int count);
void scheduler_withdraw(void);

/* The rest are for a thread with a current_fiber, in a wait and without any lock. */

/* Whether it is on a runner now. It stays on its own thread for a while after visits that did not pay. */
bool scheduler_join(void);

/* Each returns when the fiber should look for work again. False if it is then on its own thread, to wait there.
 * The first blocks it until its wakeup is rung, unless that has happened since the last call. `spins` counts the calls
 * in which no other fiber wanted the core. The second lets the others run. */
bool scheduler_block(unsigned *spins);
bool scheduler_yield(void);

/* For what is likely to have happened once the others that want this core, if there are any, have had their turn. */
bool scheduler_has_others(void);
void scheduler_step_aside(void);

/* Whether scheduler_block() would only spin, so that nobody need be asked to ring. */
bool scheduler_would_spin(unsigned spins);

void scheduler_return_to_own_thread(void);

/* How long a fiber should go on polling. */
uint64_t scheduler_patience(void);

/* Between these two, the calling thread's system calls are made wherever it is. For those of Weft's own that need no
 * more than the process's descriptors. They may nest. */
bool scheduler_allow_syscalls(void);
void scheduler_trap_syscalls(bool were_allowed);
