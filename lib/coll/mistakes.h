/* Noticing that ranks or threads disagree about a blocking collective. All of these need the lock. */
#pragma once

#include "coll/cache.h"

/* Drops the messages that were sent for one of the latest blocking collectives with another fingerprint, and gives the
 * error that says so. No receive takes them if, say, two ranks each broadcast as the root. */
int strays_drop(struct comm_core *comm, const struct history *history);

/* For a call that has met that error, and still waits for a rank that may never come: a warning, or the end of the job
 * if errors are fatal. */
COLD void report_endless_wait(const struct comm_core *comm, struct history *history, int code);

COLD int error_entered_twice(const struct comm_core *comm);

/* Sets `last_caller`, and warns once if threads that are ranks of their own take turns on MPI_COMM_WORLD. */
COLD void note_new_caller(const struct comm_core *comm, struct history *history);
