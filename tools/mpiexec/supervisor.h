/* Waits for the processes that were started here, passes signals on, and ends all when one fails. */
#pragma once

#include "job.h"

enum { EXIT_TIMEOUT = 110 };

enum role { ROLE_LAUNCHER, ROLE_PROXY };

/* Call it before any thread starts. */
void supervisor_open(struct job *first, enum role role);

/* Has `attend` called whenever the descriptor is readable, until it returns false. */
void supervisor_watch(int descriptor, bool (*attend)(int descriptor));

/* Adds a spawned job, whose failure harms no other until it is confirmed. `when_over` is called once it has ended. */
void supervisor_add(struct job *job, void (*when_over)(struct job *job));
void supervisor_confirm(struct job *job);

/* Any thread may walk the jobs from here. */
struct job *supervisor_first_job(void);

/* Ends the job, and all others unless it is on trial. The first failure counts. It keeps the text, which may be NULL.
 */
void supervisor_fail(struct job *job, int status, char *text);
bool supervisor_is_ending(void);

/* Returns the status once all processes have ended and their output is written. */
int supervisor_run(void);

/* The first signal that asked us to end, or 0. */
int supervisor_interruption(void);
