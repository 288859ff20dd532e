/* Starting and ending the runners. They share the process's memory and descriptors, and are no threads of it, so that
 * the program's signal handlers and theirs stay apart. One thread is their parent: they end with it, and it ends the
 * job if one of them dies. */
#pragma once

#include "base/compiler.h"

/* Runner i is pinned to cpus[i], unless that is negative. False if the system refuses anything. */
bool runners_start(int count, const int cpus[]);

/* Once every fiber has been recalled. */
void runners_stop(void);
