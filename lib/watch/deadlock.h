/* WEFT_CHECK: ends a job on one node in which every rank waits and nothing moves. */
#pragma once

/* For the helper, now and then. */
void end_job_if_deadlocked(void);
