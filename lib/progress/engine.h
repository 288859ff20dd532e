/* Starting and stopping all that lies below communicators. */
#pragma once

/* Phase one: joins the job, opens the pool, makes endpoint 0 and starts the helper. It waits for no other process. */
int engine_start(void);

/* With a process of this job that has started. */
int engine_compare_settings(int process);

/* For meeting other jobs; one thread at a time may call these. The first does nothing if there are workers already. */
int engine_open_network(void);
void engine_forget(int process); /* a contact that is not connected */

/* Between these two the process may end in any way, at any time. Neither waits for a call of another process. */
void engine_suspend(void);
int engine_resume(void);

/* After parting_meet() or engine_suspend(). */
void engine_stop(void);
