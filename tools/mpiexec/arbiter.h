/* Under -survive, mpiexec alone decides who is dead; see base/bulletin.h. Only the main thread calls these. */
#pragma once

#include "job.h"

/* Tells the job's processes where to connect. Gives a descriptor, for which arbiter_attend() is to be called whenever
 * it is readable. `on_start` gets the name of each job whose processes have all passed MPI_Init, and `on_loss` the
 * index of each process of the first job whose host has stopped answering. Either may be NULL. */
int arbiter_open(struct job *job, void (*on_start)(const char *job), void (*on_loss)(int index));
bool arbiter_attend(int descriptor);

/* Whether all its processes have passed MPI_Init. Here and below, NULL names the first job. */
bool arbiter_job_has_started(const char *job);

/* For a process that has ended: whether that is a death which its job survives. */
bool arbiter_accepts_death(const char *job, int index);
