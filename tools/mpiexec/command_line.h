/* Reads OPTION... PROGRAM ARGUMENT... [: ...] into a job, or refuses it. */
#pragma once

#include "job.h"

struct job *command_line_read(char *arguments[]);

/* The same for the words that a spawning process has put on our input. */
struct job *command_line_read_spawn(void);
