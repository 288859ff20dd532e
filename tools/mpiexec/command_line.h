/* Reads OPTION... PROGRAM ARGUMENT... [: ...] into a job, or refuses it. */
#pragma once

#include "job.h"

struct job *command_line_read(char *arguments[]);

/* The same for `weft run`, which has one program and few options. */
struct job *command_line_read_in_place(char *arguments[]);

/* The same for the words that a spawning process has put on our input. */
struct job *command_line_read_spawn(void);
