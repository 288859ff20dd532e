/* What a process does before it may end, so that no other misses anything of it. */
#pragma once

#include "net/worker.h"

/* Returns once the packets that this process has sent no longer need it. It waits for no call of another process. */
void parting_flush(void);

/* All processes meet again, and answer each other meanwhile. After that none needs another. */
int parting_meet(enum partings afterwards, int (*meet_in_band)(void)); /* or NULL, to meet at the launcher */
