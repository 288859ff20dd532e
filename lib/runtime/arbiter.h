/* This process's stream to the arbiter of a job that survives; see base/bulletin.h.
 *
 * A thread of its own reads it, and takes no endpoint's lock. The helper would not do: like any thread, it may be
 * spinning on a lock in shared memory whose holder has died. */
#pragma once

#include "base/bulletin.h"

#include <stdbool.h>

/* That thread calls `on_news` after each change of runtime/deaths.h, and at the end of each meeting. */
int arbiter_join(void (*on_news)(void));
void arbiter_leave(void);

void arbiter_enter_meeting(enum arbiter_meeting meeting, bool with_all_jobs);
bool arbiter_meeting_is_over(enum arbiter_meeting meeting);

/* Its death follows, or ours. */
void arbiter_report_unreachable(int process);
