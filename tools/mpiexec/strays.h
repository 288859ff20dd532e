/* Strays are what a job's processes start and leave running. They are known by their process group, or by the job's
 * name in their environment. A watchdog process kills them if mpiexec is killed itself. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Call it before any thread starts. Every job's name must begin with `job_name`. */
void strays_open(const char *job_name, bool with_watchdog);

/* A process of the job, which leads a group, has started or has been reaped. */
void strays_note_start(pid_t leader);
void strays_note_end(pid_t leader);

/* Once the job's own processes have ended: sends the signal, unless it is 0, and gives how many there are. */
int strays_signal(int number);
