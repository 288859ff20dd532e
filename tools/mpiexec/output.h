/* A thread copies what the processes write to our own streams or to files, in whole lines and with their labels.
 *
 * In a pattern %r is the rank, %h the host, %p the host's number, %g the job's number from 0 and %j from 1, %s the
 * stream's name, %t the time, and %% a percent sign. */
#pragma once

#include "job.h"

/* Empties the job's files. One that all ranks share becomes our own stream, so that one process writes it. */
void output_prepare_files(struct job *job);

/* Has `send` take what would go to our own streams. */
void output_divert(bool (*send)(int which, const char *data, size_t bytes));

/* Gives a descriptor that becomes readable once the output cannot be written, or once all is written after
 * output_finish(). */
int output_open(const struct job *job);

/* Whether each thread rank needs streams of its own. */
bool output_tells_ranks_apart(void);

/* Gives the end that the rank writes to, which the caller closes; or -1, with errno set. */
int output_add_stream(const struct process *process, int rank, int which);

/* Has the thread copy what has been written so far, and end. */
void output_finish(void);
bool output_has_finished(void);

/* The errno of the first write that failed, or 0. */
int output_failure(void);
