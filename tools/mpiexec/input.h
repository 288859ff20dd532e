/* A process that alone takes the input reads ours itself, unless that is a terminal. Otherwise a thread copies it.
 *
 * PRRTE 3.0 drops input for another host whenever it has read more than 4096 bytes at once. So through prterun the
 * input travels in pieces of that size, each with its length, and the next leaves when the proxy has confirmed the
 * last. */
#pragma once

#include "job.h"

/* In a proxy: our input comes in pieces, and `confirm` is called after each. */
void input_expect_pieces(void (*confirm)(void));

/* What a process is to read, which the caller closes; or -1, with errno set. */
int input_for(const struct process *process);

/* Once the processes have started. */
void input_start(void);

/* Above prterun: sends our input to `sink` in pieces. */
void input_send_pieces(int sink);
void input_note_confirmation(void);
