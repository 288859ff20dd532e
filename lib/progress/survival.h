/* The engine's side of a job that survives the death of a process. */
#pragma once

#include "base/bulletin.h"

/* Once the settings are read: turns off what a death could leave in disorder. */
void survival_restrict_settings(void);

/* Once endpoint 0 exists, and before any is destroyed. */
int survival_start(void);
void survival_stop(void);

/* Returns once all living processes of the job have come, and answers them meanwhile. At the end, those of other jobs
 * count too if any is still connected. */
void survival_meet(enum arbiter_meeting meeting);
