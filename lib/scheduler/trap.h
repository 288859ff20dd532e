/* What makes a runner safe. It is a task with signal handlers of its own, and has the kernel turn every system call
 * into a signal (syscall user dispatch). Each of these sends the fiber back to its own thread, to go on from that
 * instruction:
 *
 *     a system call    unless it acts only on the address space, and so can be made where it is
 *     a fault          which then happens again, and reaches the program's handler
 *     a tick           that finds the fiber recalled, or running for long: it may be spinning for another */
#pragma once

#include "scheduler/fiber.h"

/* By the runner itself, with all signals blocked. False if the kernel lacks something. */
bool traps_install(struct runner *runner, char *signal_stack, size_t bytes);
