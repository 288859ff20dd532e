/* What runners look after now and then. A fiber that has been blocked for long goes back to sleep on its own thread,
 * where `weft why` and a debugger find it. And all go back when a thread is stopped or traced, since runners are not.
 */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

/* How long a fiber waits on the runners. Going back and joining again costs each some microseconds. */
uint64_t sweep_period(void);

/* By a runner, outside its signal handlers. */
void sweep(void);

/* For one caller at a time. It keeps a descriptor, until sweep_close(). */
bool thread_is_stopped_or_traced(pid_t process, pid_t thread);
void sweep_close(void);
