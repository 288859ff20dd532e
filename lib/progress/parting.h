/* What a process does before it may end, so that no other misses anything of it or takes its end for a fault. */
#pragma once

#include <stdbool.h>

/* Returns once the packets that this process has sent no longer need it, and it has said goodbye. It waits for no call
 * of another process. */
void parting_leave(void);

/* All processes meet again, at the launcher if `meet_in_band` is NULL, and answer each other meanwhile. After that none
 * needs another. One that `leaves` has said goodbye too; any other must call parting_leave() before it ends. */
int parting_meet(bool leaves, int (*meet_in_band)(void));
