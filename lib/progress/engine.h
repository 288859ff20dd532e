/* Starting and stopping all that lies below communicators. */
#pragma once

#include "net/worker.h"

/* Phase one: joins the job, opens the pool, makes endpoint 0 and starts the helper. All processes meet in it. */
int engine_start(void);

/* For meeting other jobs; one thread at a time may call these. The first does nothing if there are workers already. */
int engine_open_network(void);
void engine_forget(int process); /* a stranger that is not connected */

/* All processes meet again, and answer each other meanwhile. After that none needs another. */
int engine_meet_to_part(enum partings afterwards, int (*meet_in_band)(void)); /* or NULL, to meet at the launcher */

/* Between these two the process may end in any way, at any time. Neither waits for a call of another process. */
void engine_suspend(void);
int engine_resume(void);

/* After engine_meet_to_part() or engine_suspend(). */
void engine_stop(void);
